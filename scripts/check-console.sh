#!/usr/bin/env bash
# Checks the console's copy of Preact, and type-checks the console against Preact's types and those generated from
# openapi.json. Both stay in api/console, for editors.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(scripts/install-tools.sh)/node_modules

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
scripts/vendor-console.sh "$fresh"
if ! diff --recursive --brief "$fresh" api/console/public/vendor; then
    echo "The console's copy of Preact is not the pinned package: run scripts/vendor-console.sh" >&2
    exit 1
fi

mkdir -p api/console/node_modules
ln -sfn "$tools/preact" api/console/node_modules/preact
"$tools/.bin/openapi-typescript" openapi.json --default-non-nullable=false --root-types --root-types-no-schema-prefix \
    >api/console/openapi.d.ts
"$tools/.bin/tsc" --project api/console
"$tools/.bin/tsc" --allowJs --checkJs --noEmit --strict --skipLibCheck --module node16 --baseUrl "$tools" \
    --typeRoots "$tools/@types" scripts/console-picture.cjs
