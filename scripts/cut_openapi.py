"""Reads an OpenAPI document, and prints what the named operations need of it, on one line and without prose."""

import json
import re
import sys
from typing import Any


def without_prose(node: Any) -> Any:
    """A reply must have a description, so each is emptied and not removed."""
    if isinstance(node, list):
        return [without_prose(item) for item in node]
    if isinstance(node, dict):
        return {
            key: "" if key == "description" and isinstance(value, str) else without_prose(value)
            for key, value in node.items()
        }
    return node


def referenced(node: Any) -> set[str]:
    return set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(node)))


def main() -> None:
    document = json.load(sys.stdin)

    paths: dict[str, dict[str, Any]] = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if operation["operationId"] in sys.argv[1:]:
                paths.setdefault(path, {})[method] = operation
    document["paths"] = paths

    schemas, document["components"]["schemas"] = document["components"]["schemas"], {}
    while missing := referenced(document) - document["components"]["schemas"].keys():
        document["components"]["schemas"] |= {name: schemas[name] for name in missing}

    print(json.dumps(without_prose(document), separators=(",", ":"), sort_keys=True))


if __name__ == "__main__":
    main()
