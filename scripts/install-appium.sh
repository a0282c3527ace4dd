#!/usr/bin/env bash
# Installs the Appium that the tests drive, unless it is there, and prints its folder.
set -euo pipefail

readonly PACKAGES=(appium@3.9.0 appium-uiautomator2-driver@8.7.0 appium-xcuitest-driver@12.13.1)
readonly HOME_DIR=${TAPFLEET_TEST_APPIUM:-${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/appium}

if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(+(major * 100 + minor < 2019))'; then
    echo "Appium needs Node.js 20.19 or later, which Debian has from 13 on: get it from https://nodejs.org" >&2
    exit 1
fi
mkdir -p "$HOME_DIR"
cd "$HOME_DIR"
if [ "$(cat installed 2>/dev/null)" != "${PACKAGES[*]}" ]; then
    echo "Installing ${PACKAGES[*]}" >&2
    echo '{"private": true}' >package.json
    npm install --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${PACKAGES[@]}" >&2
    # It indexes its drivers on its first run, which two tests must not do at once.
    APPIUM_HOME=$PWD node_modules/.bin/appium driver list --installed >/dev/null 2>&1
    echo "${PACKAGES[*]}" >installed
fi
pwd
