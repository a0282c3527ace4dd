#!/usr/bin/env bash
# Generates a client from openapi.json into FOLDER, and type-checks its example against it.
# A warning fails it, and so does an operation or a schema that the client lacks.
set -euo pipefail

if [[ $# != 2 || ! $1 =~ ^(python|typescript)$ ]]; then
    echo "usage: $0 python|typescript FOLDER" >&2 && exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
tools=${TAPFLEET_TEST_TOOLS:-$("$root/scripts/install-tools.sh")}
document=$root/openapi.json
examples=$root/examples/clients
# The Python generator formats with the Ruff that it finds here.
export PATH=$tools/python/bin:$tools/node_modules/.bin:$PATH RUFF_NO_CACHE=true
mkdir -p "$2"
cd "$2"

# names EXPRESSION: prints a list that is computed from the document's `operations` and `schemas`.
names() {
    node --print "const { paths, components: { schemas } } = require(process.argv[1]);
        const operations = Object.values(paths).flatMap(Object.values);
        $1.join('\n')" "$document"
}

lacks() {
    echo "The generated client lacks $1" >&2 && exit 1
}

python_client() {
    local modules models name
    openapi-python-client generate --path "$document" --config "$examples/python-client.yaml" \
        --custom-template-path "$examples/python-templates" \
        --meta none --output-path tapfleet_client --overwrite --fail-on-warning
    modules=$(names 'operations.map((operation) => operation.tags[0] + "/" + operation.operationId)')
    for name in $modules; do
        [ -f "tapfleet_client/api/$name.py" ] || lacks "$name"
    done
    # A union has no name in Python: it is written out where it is used.
    models=$(names 'Object.keys(schemas).filter((name) => !schemas[name].oneOf)')
    for name in $models; do
        grep -q "\"$name\"" tapfleet_client/models/__init__.py || lacks "$name"
    done
    # The generator's own client.py is not strict, so only the example's errors count.
    MYPYPATH=$PWD mypy --strict --follow-imports=silent --cache-dir=/dev/null "$examples/submit.py"
}

typescript_client() {
    local warnings all name
    # Without the flag, a request would have to give every field that has a default.
    if ! warnings=$(openapi-typescript "$document" --default-non-nullable=false 2>&1 >tapfleet.d.ts) ||
        [ -n "$warnings" ]; then
        echo "$warnings" >&2 && exit 1
    fi
    all=$(names '[...operations.map((operation) => operation.operationId), ...Object.keys(schemas)]')
    for name in $all; do
        grep -Eq "^( {4}| {8})$name: " tapfleet.d.ts || lacks "$name"
    done
    [ -e node_modules ] || ln -s "$tools/node_modules" node_modules
    cp "$examples/submit.ts" submit.mts
    tsc --strict --module nodenext --target es2022 --types node submit.mts
}

"$1_client"
