#!/usr/bin/env bash
# Packs a release build with its manual, examples and deployment files, and prints the archive's path.
set -euo pipefail
tapfleet=$(realpath "$1")
cd "$(dirname "$0")/.."

name=$("$tapfleet" --version | tr ' ' -)-$(rustc --print host-tuple)
folder=$(dirname "$tapfleet")/../dist
rm -rf "${folder:?}/$name"
mkdir -p "$folder/$name"
cp -R "$tapfleet" LICENSE README.md openapi.json deploy docs examples "$folder/$name"
cd "$folder"
tar -czf "$name.tar.gz" "$name"
rm -rf "$name"
echo "$PWD/$name.tar.gz"
