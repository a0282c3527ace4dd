#!/usr/bin/env bash
# Installs what `make bench` compares Tapfleet with, and prints its folder.
set -euo pipefail

readonly CONDA_PACKAGES=(python=3.12 temporalio-cli) # cua-computer-server needs this Python.
readonly PYTHON_PACKAGES=(
    cua-computer-server==0.3.46
    fastapi==0.135.4 # The newest that it starts with.
    mss==10.2.0
    pillow==13.0.0
    temporalio==1.38.0
)
readonly NODE_PACKAGES=(@nut-tree-fork/nut-js@4.2.6 bullmq@6.9.0 ioredis@6.2.0 sharp@0.35.6)
readonly FOLDER=${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/peers
readonly WANTED="${CONDA_PACKAGES[*]} ${PYTHON_PACKAGES[*]} ${NODE_PACKAGES[*]}"

mkdir -p "$FOLDER"
cd "$FOLDER"
if [ "$(cat installed 2>/dev/null)" != "$WANTED" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "Temporal's server comes from conda-forge: install micromamba, as https://mamba.readthedocs.io says" >&2
        exit 1
    fi
    echo "Installing $WANTED" >&2
    rm -rf conda
    micromamba create --yes --quiet --prefix "$PWD/conda" --channel conda-forge "${CONDA_PACKAGES[@]}" >&2
    conda/bin/python -m venv --clear python
    python/bin/pip install --quiet --disable-pip-version-check "${PYTHON_PACKAGES[@]}" >&2
    echo '{"private": true}' >package.json
    npm install --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${NODE_PACKAGES[@]}" >&2
    echo "$WANTED" >installed
fi
pwd
