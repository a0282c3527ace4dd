#!/usr/bin/env bash
# Uses a release as its users do, and keeps what it leaves in tests/upgrade/release, for tests/e2e/upgrade.rs.
set -euo pipefail

if [[ $# != 2 ]]; then
    echo "usage: $0 BINARY CHECKOUT   (both of the release)" >&2 && exit 2
fi
tapfleet=$(realpath "$1")
examples=$(realpath "$2")/examples
cd "$(dirname "$0")/.."
source scripts/throwaway-fleet.sh

kept=$scratch/kept
mkdir -p "$kept"/{client,data,tasks}
cp "$examples/phone.yaml" tests/upgrade/{sign-in.yaml,rare-actions.json} "$kept/tasks"
cp "$examples"/clients/{submit.py,python-client.yaml} "$kept/client"
"$tapfleet" openapi | python3 scripts/cut_openapi.py submit_task get_task list_events get_screenshot \
    >"$kept/client/openapi.json"

field() { python3 -c 'import functools, json, sys; print(functools.reduce(dict.get, sys.argv[1:], json.load(sys.stdin)))' "$@"; }
api() { curl --silent --show-error --fail-with-body --noproxy '*' --oauth2-bearer "$token" "$url$1" "${@:2}"; }

TAPFLEET_JPEG_QUALITY=10 TAPFLEET_WEBHOOK_NETWORKS=127.0.0.1 start_fleet "$tapfleet" --sim ios
url=$(field url <"$TAPFLEET_DATA_DIR/dev.json")
token=$(field token <"$TAPFLEET_DATA_DIR/dev.json")

# Two tasks that succeed, one of them with a secret.
echo "correct horse" | "$tapfleet" secrets set shop_password
"$tapfleet" run -f "$kept/tasks/phone.yaml"
"$tapfleet" run -f "$kept/tasks/sign-in.yaml"

# One that asks, is answered, and fails.
asking=$(api /v1/tasks --json '{"steps": [
    {"action": "ask_human", "question": "Which one?", "into": "which"},
    {"action": "assert", "target": {"text": "Nowhere"}, "timeout_ms": 0}]}' | field id)
question=$(api "/v1/tasks/$asking?wait_s=60" | field question id)
"$tapfleet" tasks answer "$asking" "$question" --text "That one"
api "/v1/tasks/$asking?wait_s=60" >/dev/null

# One with an idempotency key, which is cancelled.
keyed=$(api /v1/tasks --header 'Idempotency-Key: nightly' --json "@$kept/tasks/rare-actions.json" | field id)
"$tapfleet" tasks cancel "$keyed"

# A recording, from a manual task.
manual=$(api /v1/tasks --json '{"manual": true, "variables": {"page": "Display"}}' | field id)
api "/v1/tasks/$manual?wait_s=60&until=running" >/dev/null
for step in 'launch_app: settings' 'tap: Display' 'done: true'; do
    "$tapfleet" tasks act "$manual" "$step"
done
api "/v1/tasks/$manual?wait_s=60" >/dev/null
"$tapfleet" recordings save "$manual" 'Open {{page}}'

"$tapfleet" schedules set yearly --cron '0 2 1 7 *' --time-zone Europe/Berlin -f "$kept/tasks/phone.yaml"
api /v1/webhooks --json "{\"name\": \"chat\", \"url\": \"$url/chat\", \"events\": [\"task.cancelled\"]}" |
    field secret >"$kept/webhook-secret"

# The fleet stops, as it would for an upgrade. One without devices then serves its database.
kill "$fleet" && wait "$fleet"
"$tapfleet" dev --no-discover --listen 127.0.0.1:0 >"$scratch/again.log" 2>&1 &
background+=($!)
wait_until $! "$scratch/again.log" grep -qs 'is ready' "$scratch/again.log"

# Comments and psql's \restrict lines would tie the dump to this version of Postgres.
pg_dump --no-owner "$(field database_url <"$TAPFLEET_DATA_DIR/dev.json")" |
    grep -Ev '^(--|\\(un)?restrict |SET transaction_timeout|$)' >"$kept/database.sql"

# Of the screenshots, one is enough.
cp -r "$TAPFLEET_DATA_DIR"/{credentials.json,secret-key.json,artifacts} "$kept/data"
find "$kept/data" -name '*.jpg' | sort | tail -n +2 | xargs rm
find "$kept/data" -type d -empty -delete

rm -rf tests/upgrade/release
cp -r --no-preserve=mode "$kept" tests/upgrade/release
