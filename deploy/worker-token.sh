#!/usr/bin/env bash
# Keeps a live worker token named NAME in the settings file FILE, so that the worker never sees the admin's.
# It needs TAPFLEET_URL, and an admin's TAPFLEET_TOKEN.
set -euo pipefail
readonly NAME=${1:?usage: $0 NAME FILE} FILE=${2:?usage: $0 NAME FILE}

if [ -s "$FILE" ]; then
    status=$(sed 's/^token = "\(.*\)"$/Authorization: Bearer \1/' "$FILE" |
        curl --silent --show-error --max-time 10 --header @- --output /dev/null --write-out '%{http_code}' "$TAPFLEET_URL/v1/devices")
    case $status in
        403) exit 0 ;; # Live: a worker may not list devices.
        401) ;;        # Revoked, or of another database.
        *) echo "the API answered $status about the token in $FILE" >&2 && exit 1 ;;
    esac
fi

# A token whose secret is lost still holds its name and those of its devices. Any other failure recurs on the next line.
tapfleet tokens revoke "$NAME" 2>/dev/null || true
token=$(tapfleet tokens create "$NAME" --role worker)
umask 077
echo "token = \"$token\"" >"$FILE.new"
mv "$FILE.new" "$FILE"
echo "created the token $NAME"
