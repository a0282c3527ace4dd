#!/usr/bin/env bash
# Makes docs/console.png: runs an example on a throwaway fleet, and photographs its page in Chromium.
set -euo pipefail
tapfleet=$(realpath "$1")
cd "$(dirname "$0")/.."
tools=$(scripts/install-tools.sh)
source scripts/throwaway-fleet.sh

start_fleet "$tapfleet" --sim android
"$tapfleet" run -f examples/phone.yaml
NODE_PATH=$tools/node_modules node scripts/console-picture.cjs "$(command -v chromium)" "$("$tapfleet" console)" docs/console.png
