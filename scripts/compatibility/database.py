"""A released migration has run on users' databases, so the list may only grow at its end."""

import hashlib
from collections.abc import Iterator
from pathlib import Path


def checksums(folder: Path) -> dict[str, str]:
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(folder.glob("*.sql"))}


def listing(folder: Path) -> str:
    """In the format of sha256sum."""
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums(folder).items())


def version(name: str) -> int:
    """A name without a number sorts before every migration."""
    number = name.partition("_")[0]
    return int(number) if number.isdecimal() else -1


def faults(released_listing: str, folder: Path) -> Iterator[str]:
    lines = (line.split(maxsplit=1) for line in released_listing.splitlines())
    released, current = {name: checksum for checksum, name in lines}, checksums(folder)
    for name, checksum in released.items():
        if name not in current:
            yield f"migrations/{name}: was deleted or renamed"
        elif current[name] != checksum:
            yield f"migrations/{name}: was edited; put the change in a new migration"
    last = max(map(version, released), default=0)
    for name in current:
        if name not in released and version(name) <= last:
            yield f"migrations/{name}: is new, so its number must be above {last}"
