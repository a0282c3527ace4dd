#!/usr/bin/env bash
# Starts a fleet with a private desktop and two simulated phones, and runs an example on each.
set -euo pipefail
tapfleet=$(realpath "$1")
cd "$(dirname "$0")/.."
source scripts/throwaway-fleet.sh

start_fleet "$tapfleet" --desktop --sim android --sim ios
status=0
echo "\$ tapfleet run -f examples/calculator.yaml"
"$tapfleet" run -f examples/calculator.yaml || status=$?
for phone in sim-android-1 sim-ios-1; do
    printf '\n$ tapfleet run -f examples/phone.yaml --device %s    # a simulated phone\n' "$phone"
    "$tapfleet" run -f examples/phone.yaml --device "$phone" || status=$?
done

if ! grep -q '^  model  *none' "$scratch/dev.log"; then
    goal="Open the calculator, work out 12 times 12, and tell me the result"
    printf '\n$ tapfleet run "%s" --device desktop\n' "$goal"
    "$tapfleet" run "$goal" --device desktop || status=$?
fi
[ -t 0 ] && [ -t 1 ] || exit "$status"

echo
sed -n '/^Tapfleet is ready/,/^  model/p' "$scratch/dev.log"
cat <<NEXT

Try these in another terminal:
  $tapfleet run -f examples/editor.yaml --var path=$scratch/note.txt
  $tapfleet devices screenshot desktop
  $tapfleet tasks
Then read docs/tasks.md to write your own. This fleet's data is deleted when it stops.
NEXT
wait "$fleet"
