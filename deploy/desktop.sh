#!/usr/bin/env bash
# The desktop image's entry point: a private X11 desktop, and `tapfleet worker` on it with these arguments.
# It ends when any part does, so that the container is restarted whole. The Dockerfile sets its variables.
set -euo pipefail

export GSETTINGS_BACKEND=memory

# A restarted container may still have the files of its last run.
rm -rf "${XDG_RUNTIME_DIR:?}" "/tmp/.X${DISPLAY#:}-lock"
install --directory --mode 700 "$XDG_RUNTIME_DIR" "$HOME"
mkdir --parents /tmp/.X11-unix
cd "$HOME"

touch "$XAUTHORITY"
xauth -q source - <<<"add $DISPLAY . $(mcookie)"
# One workspace and no root menu: the stock settings offer a terminal, and change workspace on the wheel.
cat >"$XDG_RUNTIME_DIR/openbox.xml" <<'XML'
<openbox_config xmlns="http://openbox.org/3.4/rc"><desktops><number>1</number></desktops></openbox_config>
XML

# Starts a part without the worker's tokens and keys, and waits for the line that it prints when it is ready.
start() {
    local name output environment=()
    for name in PATH HOME LANG DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS GSETTINGS_BACKEND; do
        environment+=("$name=${!name}")
    done
    exec {output}< <(exec env --ignore-environment "${environment[@]}" "$@")
    parts+=($!)
    read -r -t 30 -u "$output" || { echo "$1 did not start" >&2 && exit 1; }
}

parts=()
trap 'kill "${parts[@]}" 2>/dev/null || true' EXIT
start Xvfb "$DISPLAY" -auth "$XAUTHORITY" -screen 0 "${SCREEN_SIZE:-1280x800}x24" -nolisten tcp -noreset -displayfd 1
# It starts the accessibility bus when that is first asked for.
start dbus-daemon --session --nofork --print-address=1 --address="$DBUS_SESSION_BUS_ADDRESS"
start openbox --config-file "$XDG_RUNTIME_DIR/openbox.xml" --sm-disable --startup "echo managing"

tapfleet worker "$@" &
worker=$!

# A request to stop goes to the worker alone, whose running task still needs the desktop.
stopping=false
trap 'stopping=true' TERM INT
while ! $stopping && kill -0 "$worker" 2>/dev/null; do
    for part in "${parts[@]}"; do
        kill -0 "$part" 2>/dev/null || { echo "a part of the desktop has ended" >&2 && break 2; }
    done
    sleep 1
done
trap '' TERM INT
kill "$worker" 2>/dev/null || true
wait "$worker"
$stopping
