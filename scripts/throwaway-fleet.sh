# shellcheck shell=bash
# Source this for start_fleet, which runs `tapfleet dev --desktop` in a new folder until the script ends.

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
    unset TAPFLEET_URL TAPFLEET_TOKEN TAPFLEET_CONFIG TAPFLEET_ARTIFACTS_DIR
    export TAPFLEET_DATA_DIR=$scratch/data
    "$1" dev --desktop --no-discover --listen 127.0.0.1:0 "${@:2}" >"$scratch/dev.log" 2>&1 &
    fleet=$!
    background+=("$fleet")
    wait_until "$fleet" "$scratch/dev.log" grep -q '^  model' "$scratch/dev.log"
}
