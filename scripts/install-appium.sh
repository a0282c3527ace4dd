#!/usr/bin/env bash
# Installs the Appium that the tests drive, unless it is there, and prints its folder.
set -euo pipefail
# shellcheck source=scripts/installing.sh
. "$(dirname "$0")/installing.sh"

readonly PACKAGES=(appium@3.9.0 appium-uiautomator2-driver@8.7.0 appium-xcuitest-driver@12.13.1)
readonly HOME_DIR=${TAPFLEET_TEST_APPIUM:-${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/appium}

install_all() {
    npm_install "${PACKAGES[@]}"
    # It indexes its drivers on its first run, which two tests must not do at once.
    APPIUM_HOME=$PWD node_modules/.bin/appium driver list --installed >/dev/null 2>&1
}

mkdir -p "$HOME_DIR"
cd "$HOME_DIR"
install_once install_all "${PACKAGES[@]}"
pwd
