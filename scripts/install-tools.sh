#!/usr/bin/env bash
# Installs the stock clients, generators and parsers that the tests use, and the linters of scripts. Prints their folder.
set -euo pipefail

readonly PYTHON_PACKAGES=(
    junitparser==4.0.2
    mcp==2.4.1
    mypy==2.5.0
    openapi-python-client==0.29.1
    prometheus-client==0.23.1
    ruff==0.17.8
    schemathesis==4.32.5
    standardwebhooks==1.4.2
    websockets==17.4
)
readonly NODE_PACKAGES=(
    @biomejs/biome@2.6.11
    @modelcontextprotocol/client@2.6.0
    @types/node@20.19.43
    openapi-fetch@0.17.0
    openapi-typescript@7.13.0
    playwright-core@1.66.1
    typescript@5.9.3 # The newest that openapi-typescript takes.
)
readonly FOLDER=${TAPFLEET_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/tools}
readonly WANTED="${PYTHON_PACKAGES[*]} ${NODE_PACKAGES[*]}"

mkdir -p "$FOLDER"
cd "$FOLDER"
if [ "$(cat installed 2>/dev/null)" != "$WANTED" ]; then
    echo "Installing $WANTED" >&2
    python3 -m venv --clear python
    python/bin/pip install --quiet --disable-pip-version-check "${PYTHON_PACKAGES[@]}" >&2
    echo '{"private": true}' >package.json
    npm install --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${NODE_PACKAGES[@]}" >&2
    echo "$WANTED" >installed
fi
# Debian has no small S3 server. Without this one, its test is reported as skipped.
if [ ! -x s3/bin/minio ] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/s3" --channel conda-forge minio-server >&2
fi
pwd
