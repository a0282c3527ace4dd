#!/usr/bin/env bash
# Runs MiniWoB++ through a throwaway fleet: see docs/evaluation.md.
# Usage: eval.sh [--local-model FOLDER] BINARY [OPTION]...   FOLDER is what local-model.sh prints.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
# shellcheck source=scripts/throwaway-fleet.sh
source "$root/scripts/throwaway-fleet.sh"

readonly PACKAGES=(miniwob==1.1.0 websockets==17.4)
readonly FOLDER=${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/eval

install_packages() {
    [ "$(cat "$FOLDER/installed" 2>/dev/null)" = "${PACKAGES[*]}" ] && return
    echo "Installing ${PACKAGES[*]}" >&2
    python3 -m venv --clear "$FOLDER"
    # Only the pages of MiniWoB++ are used, and they need none of its dependencies.
    "$FOLDER/bin/pip" install --quiet --disable-pip-version-check --no-deps "${PACKAGES[@]}"
    echo "${PACKAGES[*]}" >"$FOLDER/installed"
}

serve_local_model() {
    local port
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    # On a CPU, flash attention takes most of the time of each token after a prompt this long.
    nice -n 19 "$1/build/bin/llama-server" -m "$1/model.gguf" --host 127.0.0.1 --port "$port" -c 8192 -np 1 \
        --flash-attn off --cache-prompt --offline --jinja --chat-template-file "$1/tool-calls.jinja" \
        >"$scratch/model.log" 2>&1 &
    background+=($!)
    wait_until $! "$scratch/model.log" grep -qs 'listening on' "$scratch/model.log"

    # No other model may help it.
    unset TAPFLEET_CONFIG "${!TAPFLEET_MODEL@}" "${!TAPFLEET_LOCATOR@}" "${!TAPFLEET_SUMMARIZER@}"
    export TAPFLEET_MODEL=smollm2-1.7b TAPFLEET_MODEL_PROVIDER=openai TAPFLEET_MODEL_API_KEY=none
    export TAPFLEET_MODEL_BASE_URL=http://127.0.0.1:$port/v1 TAPFLEET_MODEL_TIMEOUT_S=900
    export TAPFLEET_MODEL_IMAGES=0 TAPFLEET_MODEL_REFLECT=false
    export TAPFLEET_MODEL_EXTRA_BODY='{"tool_choice": "required", "temperature": 0, "max_tokens": 200}'
}

install_packages
if [ "${1:-}" = --local-model ]; then
    serve_local_model "$2"
    shift 2
fi
# In the background, so that a signal to this script stops the harness too.
"$FOLDER/bin/python" -uB "$root/tests/eval/main.py" "$@" &
background=($! "${background[@]}")
wait $!
