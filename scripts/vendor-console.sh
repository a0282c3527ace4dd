#!/usr/bin/env bash
# Usage: vendor-console.sh [FOLDER]. Copies Preact, at the version that install-tools.sh pins, into the console.
set -euo pipefail
cd "$(dirname "$0")/.."
package=$(scripts/install-tools.sh)/node_modules/preact
folder=${1:-api/console/public/vendor}/preact

# A browser finds "preact" only by an inline import map, which the console's policy forbids. Source maps are left out.
copy_module() {
    sed -e 's|from"preact"|from"./preact.js"|' -e '/^\/\/# sourceMappingURL=/d' "$package/$1" >"$folder/$2"
}

mkdir -p "$folder"
copy_module dist/preact.mjs preact.js
copy_module hooks/dist/hooks.mjs hooks.js
cp "$package/LICENSE" "$folder/LICENSE"
node --print 'require(process.argv[1]).version' "$package/package.json" >"$folder/VERSION"
