#!/usr/bin/env bash
# Installs the official MCP clients and the JUnit parser that the tests use and the linters of their scripts, and prints their folder.
set -euo pipefail

readonly PYTHON_PACKAGES=(junitparser==4.0.2 mcp==2.4.1 ruff==0.17.8 mypy==2.5.0 websockets==17.4)
readonly NODE_PACKAGES=(@modelcontextprotocol/client@2.6.0 @biomejs/biome@2.6.11)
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
pwd
