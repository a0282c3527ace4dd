"""Compares migrations/ and openapi.json with baseline/, and lists what would break an upgrade."""

import argparse
import json
import shutil
import sys
from pathlib import Path

import database
import routes


def main() -> int:
    parser = argparse.ArgumentParser(prog="check-compatibility.sh", description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[2], help="the checkout")
    parser.add_argument("--refresh", action="store_true", help="make the current files the baseline")
    options = parser.parse_args()
    root: Path = options.root
    document, released = root / "openapi.json", root / "baseline/openapi.json"
    folder, checksums = root / "migrations", root / "baseline/migrations.sha256"

    if options.refresh:
        released.parent.mkdir(exist_ok=True)
        shutil.copyfile(document, released)
        checksums.write_text(database.listing(folder))
        return 0

    faults = [
        *database.faults(checksums.read_text(), folder),
        *routes.faults(json.loads(released.read_bytes()), json.loads(document.read_bytes())),
    ]
    if faults:
        print("These changes break an upgrade from the release in baseline/:", *faults, sep="\n  ", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
