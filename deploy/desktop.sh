#!/usr/bin/env bash
# The desktop image's entry point: a private X11 desktop, and `tapfleet worker` on it with these arguments.
# It ends when any part does, so that the container is restarted whole. The Dockerfile sets its variables.
#
# A task can open any file that its applications can. So they and the worker run as a user who cannot read the token's
# file, and this script, which holds the container's variables, stays root. The worker's binary is not readable, which
# makes Linux close its /proc folder to that user too.
set -euo pipefail

readonly TOKEN_OWNER=10001 DESKTOP_USER=10002
as_desktop=(setpriv --reuid "$DESKTOP_USER" --regid "$DESKTOP_USER" --clear-groups)

export GSETTINGS_BACKEND=memory

# A restarted container may still have the files of its last run.
"${as_desktop[@]}" rm -rf "${XDG_RUNTIME_DIR:?}" "/tmp/.X${DISPLAY#:}-lock"
"${as_desktop[@]}" install --directory --mode 700 "$XDG_RUNTIME_DIR" "$HOME"
install --directory --mode 1777 /tmp/.X11-unix
as_desktop+=(env --chdir "$HOME")

"${as_desktop[@]}" touch "$XAUTHORITY"
"${as_desktop[@]}" xauth -q source - <<<"add $DISPLAY . $(mcookie)"
# One workspace and no root menu: the stock settings offer a terminal, and change workspace on the wheel.
"${as_desktop[@]}" tee "$XDG_RUNTIME_DIR/openbox.xml" >/dev/null <<'XML'
<openbox_config xmlns="http://openbox.org/3.4/rc"><desktops><number>1</number></desktops></openbox_config>
XML

# Starts a part without the worker's tokens and keys, and waits for the line that it prints when it is ready.
start() {
    local name output environment=()
    for name in PATH HOME LANG DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS GSETTINGS_BACKEND; do
        environment+=("$name=${!name}")
    done
    exec {output}< <(exec env --ignore-environment "${environment[@]}" "${as_desktop[@]}" "$@")
    parts+=($!)
    read -r -t 30 -u "$output" || { echo "$1 did not start" >&2 && exit 1; }
}

parts=()
trap 'kill "${parts[@]}" 2>/dev/null || true' EXIT
start Xvfb "$DISPLAY" -auth "$XAUTHORITY" -screen 0 "${SCREEN_SIZE:-1280x800}x24" -nolisten tcp -noreset -displayfd 1
# It starts the accessibility bus when that is first asked for.
start dbus-daemon --session --nofork --print-address=1 --address="$DBUS_SESSION_BUS_ADDRESS"
start openbox --config-file "$XDG_RUNTIME_DIR/openbox.xml" --sm-disable --startup "echo managing"

if [ -n "${WORKER_TOKEN_FILE:-}" ]; then
    TAPFLEET_TOKEN=$(setpriv --reuid "$TOKEN_OWNER" sed 's/^token = "\(.*\)"$/\1/' "$WORKER_TOKEN_FILE")
    export TAPFLEET_TOKEN
fi
"${as_desktop[@]}" tapfleet worker "$@" &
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
