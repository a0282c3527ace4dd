#!/usr/bin/env bash
# Checks every query against the migrations on a throwaway Postgres, and rewrites .sqlx, from which builds check them.
set -euo pipefail
cd "$(dirname "$0")/.."

newest=$(find /usr/lib/postgresql -maxdepth 2 -name bin 2>/dev/null | sort -V | tail -n 1) || true
PATH=${newest:+$newest:}$PATH
scratch=$(mktemp -d)
as_owner=()
if [ "$(id -u)" = 0 ]; then
    chown nobody "$scratch"
    as_owner=(runuser -u nobody --)
fi
postgres_tool() { (cd "$scratch" && "${as_owner[@]}" "$(command -v "$1")" "${@:2}" >/dev/null); }
trap 'postgres_tool pg_ctl stop -D data -m immediate; rm -rf "$scratch"' EXIT

postgres_tool initdb -D data -U tapfleet -A trust -E UTF8 --no-locale --no-sync
postgres_tool pg_ctl start -D data -l log -o "-c listen_addresses= -c unix_socket_directories=$scratch"
for migration in migrations/*.sql; do
    psql -q --single-transaction -v ON_ERROR_STOP=1 -h "$scratch" -U tapfleet postgres -f "$migration"
done

mkdir "$scratch/queries"
touch api/src/lib.rs
SQLX_OFFLINE=false SQLX_OFFLINE_DIR=$scratch/queries DATABASE_URL="postgres://tapfleet@localhost/postgres?host=$scratch" \
    cargo check --quiet --workspace
rm -rf .sqlx
cp -r "$scratch/queries" .sqlx
