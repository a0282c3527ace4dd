# shellcheck shell=bash
# How the scripts install tools from their registries, into the folder that they are in. It is sourced.

# Runs a function unless it has already installed the packages that are named after it.
install_once() {
    local install=$1 wanted=${*:2}
    [ "$(cat installed 2>/dev/null)" = "$wanted" ] && return
    echo "Installing $wanted" >&2
    "$install" >&2
    echo "$wanted" >installed
}

# Takes the Python to use, the folder of the new environment, and pip's arguments.
pip_install() {
    "$1" -m venv --clear "$2"
    "$2/bin/pip" install --quiet --disable-pip-version-check "${@:3}"
}

npm_install() {
    echo '{"private": true}' >package.json
    npm install --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
}

# Takes the folder of the new environment, and packages of conda-forge.
conda_install() {
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed for ${*:2}: install it, as https://mamba.readthedocs.io says" >&2
        return 1
    fi
    rm -rf "${1:?}"
    micromamba create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge "${@:2}"
}
