# shellcheck shell=bash
# Source this for start_fleet, which runs `tapfleet dev` in a new folder until the script ends.

scratch=$(mktemp -d)
background=()
stop_background() {
    for process in "${background[@]}"; do
        kill "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap stop_background EXIT

# wait_until PROCESS LOG COMMAND...: waits for COMMAND to succeed, and shows LOG if PROCESS ends first.
wait_until() {
    until "${@:3}"; do
        kill -0 "$1" 2>/dev/null || { cat "$2" >&2 && exit 2; }
        sleep 0.1
    done
}

# start_fleet BINARY [FLAG]...
start_fleet() {
    # Settings for another fleet must not lead the script there.
    unset TAPFLEET_URL TAPFLEET_TOKEN TAPFLEET_CONFIG TAPFLEET_ARTIFACTS_DIR TAPFLEET_ARTIFACTS_URL
    # Nothing is downloaded for a simulated phone.
    export TAPFLEET_ANDROID_HELPER=never
    TAPFLEET_DATA_DIR=$(mktemp -d "$scratch/data.XXXX")
    export TAPFLEET_DATA_DIR
    rm -f "$scratch/dev.log"
    "$1" dev --no-discover --listen 127.0.0.1:0 "${@:2}" >"$scratch/dev.log" 2>&1 &
    fleet=$!
    background+=("$fleet")
    wait_until "$fleet" "$scratch/dev.log" grep -qs '^  model' "$scratch/dev.log"
}

# serve_local_model FILE: serves what local-model.sh prepared, and makes it the only model.
serve_local_model() {
    local port
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    # On a CPU, flash attention takes most of each token's time, and thinking takes minutes.
    "$(dirname "$1")/build/bin/llama-server" -m "$1" --host 127.0.0.1 --port "$port" -c 4096 -np 1 \
        --flash-attn off --reasoning off --offline >"$scratch/model.log" 2>&1 &
    background+=($!)
    wait_until $! "$scratch/model.log" grep -qs 'listening on' "$scratch/model.log"

    unset TAPFLEET_CONFIG "${!TAPFLEET_MODEL@}" "${!TAPFLEET_LOCATOR@}" "${!TAPFLEET_SUMMARIZER@}" "${!TAPFLEET_CHECKER@}"
    TAPFLEET_MODEL=$(basename "$1" .gguf)
    export TAPFLEET_MODEL TAPFLEET_MODEL_BASE_URL=http://127.0.0.1:$port/v1 TAPFLEET_MODEL_TIMEOUT_S=900
    # With no sampling, a run can be repeated.
    export TAPFLEET_MODEL_IMAGES=0 TAPFLEET_MODEL_EXTRA_BODY='{"temperature": 0}'
}
