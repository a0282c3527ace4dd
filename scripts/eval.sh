#!/usr/bin/env bash
# Runs MiniWoB++ through a throwaway fleet: see docs/evaluation.md.
# Usage: eval.sh [--local-model FILE] BINARY [OPTION]...   FILE is what local-model.sh prints.
set -euo pipefail
# shellcheck source=scripts/installing.sh
. "$(dirname "$0")/installing.sh"
root=$(realpath "$(dirname "$0")/..")
# shellcheck source=scripts/throwaway-fleet.sh
source "$root/scripts/throwaway-fleet.sh"

readonly PACKAGES=(miniwob==1.1.0 pillow==13.0.0 websockets==17.4)
readonly FOLDER=${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/eval

install_all() {
    # Only the pages of MiniWoB++ are used, and they need none of its dependencies.
    pip_install python3 . --no-deps "${PACKAGES[@]}"
}

mkdir -p "$FOLDER"
(cd "$FOLDER" && install_once install_all "${PACKAGES[@]}")
if [ "${1:-}" = --local-model ]; then
    serve_local_model "$2"
    shift 2
fi
# In the background, so that a signal to this script stops the harness too.
"$FOLDER/bin/python" -uB "$root/tests/eval/main.py" "$@" &
background=($! "${background[@]}")
wait $!
