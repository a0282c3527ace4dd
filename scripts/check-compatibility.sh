#!/usr/bin/env bash
# Fails if migrations/ or openapi.json would break an upgrade from the release in baseline/.
# With --refresh it makes them the baseline. --root names another checkout.
set -euo pipefail

exec python3 -B "$(dirname "$0")/compatibility/main.py" "$@"
