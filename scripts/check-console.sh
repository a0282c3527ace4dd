#!/usr/bin/env bash
# Type-checks the console against types generated from openapi.json. They stay in api/console, for editors.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(scripts/install-tools.sh)/node_modules

"$tools/.bin/openapi-typescript" openapi.json --default-non-nullable=false --root-types --root-types-no-schema-prefix \
    >api/console/openapi.d.ts
"$tools/.bin/tsc" --project api/console
"$tools/.bin/tsc" --allowJs --checkJs --noEmit --strict --skipLibCheck --module node16 --baseUrl "$tools" \
    --typeRoots "$tools/@types" scripts/console-picture.cjs
