#!/usr/bin/env bash
# Has Schemathesis look for a 5xx, or a reply that departs from the document, on a throwaway fleet.
# Usage: check-api.sh BINARY [OPTION]...   The options are Schemathesis's.
set -euo pipefail
tapfleet=$(realpath "$1")
cd "$(dirname "$0")/.."
tools=$(scripts/install-tools.sh)
source scripts/throwaway-fleet.sh

readonly CONFIG=$PWD/tests/schemathesis.toml
# No goal that it makes up may reach a model.
unset "${!TAPFLEET_@}" "${!GUI_AGENT_@}" "${!OTEL_@}" ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY

# field NAME [FILE]
field() { python3 -c 'import fileinput, json, sys; print(json.loads("".join(fileinput.input(sys.argv[2])))[sys.argv[1]])' "$1" "${2:-$TAPFLEET_DATA_DIR/dev.json}"; }
check() {
    (cd "$scratch" && "$tools/python/bin/schemathesis" --config-file "$CONFIG" run "$(field url)/openapi.json" \
        --header "Authorization: Bearer $(field token)" "$@")
}

start_fleet "$tapfleet" --sim ios
"$tapfleet" run -f examples/phone.yaml --each-device >/dev/null
SPARE_TOKEN=$("$tapfleet" tokens create spare --role viewer --json | field id -)
export SPARE_TOKEN
check --exclude-operation-id-regex '^(store_model|create_webhook|stream_.*)$' "${@:2}"

# It makes up addresses, which must never be called. So they go to a fleet that has no task or device to set one off.
start_fleet "$tapfleet"
check --include-path-regex '^/v1/(models|webhooks)' --exclude-operation-id test_model "${@:2}"
