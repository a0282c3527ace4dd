"""Fails if modules of a crate import each other in a circle, as files or as folders.

An import leads to the file that defines the item, through any `pub use`. Tests are not read.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]
Graph = dict[Module, set[Module]]

NOT_CODE = re.compile(r'//.*|r(#*)"(?s:.*?)"\1|\'(?:\\.|[^\\\'])\'|"(?:\\(?s:.)|[^"\\])*"')
TESTS = re.compile(r"#\[cfg\(test\)\]\n(?:pub )?mod \w+ \{\n(?s:.*?)\n\}")
USE = re.compile(r"^ *(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
PATH = re.compile(r"(?<![\w:])[a-z_][a-z_0-9]*(?:::\w+)+")


def imported(tree: str) -> Iterator[tuple[str, list[str]]]:
    """Each name that a `use` binds, with its path."""
    prefixes: list[list[str]] = [[]]
    for words, end in re.findall(r"([^{},]*)([{},]|$)", tree):
        written, _, alias = words.strip().partition(" as ")
        path = prefixes[-1] + [part for part in written.split("::") if part not in ("", "self")]
        if end == "{":
            prefixes.append(path)
        elif written:
            yield alias or path[-1], path
        if end == "}":
            prefixes.pop()


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            if parts[-1] not in ("main", "tests"):
                module = parts[:-1] if parts[-1] in ("lib", "mod") else parts
                self.code[module] = NOT_CODE.sub("", TESTS.sub("", file.read_text()))
        self.names = {
            module: {name: path for _, tree in USE.findall(code) for name, path in imported(tree)}
            for module, code in self.code.items()
        }

    def defining(self, module: Module, path: list[str]) -> Module | None:
        """The module that defines what `path` names in `module`, if this crate does."""
        for index, part in enumerate(path):
            if part in ("crate", "super"):
                module = () if part == "crate" else module[:-1]
            elif (*module, part) in self.code:
                module = (*module, part)
            elif (origin := self.names[module].get(part, [part]))[0] != part:
                return self.defining(module, origin + path[index + 1 :])
            else:
                return module if index > 0 and part not in self.names[module] else None
        return module

    def imports(self, module: Module) -> set[Module]:
        code = self.code[module]
        used = [path for public, tree in USE.findall(code) if not public for _, path in imported(tree)]
        inline = [path.split("::") for path in PATH.findall(USE.sub("", code))]
        found = (self.defining(module, path) for path in used + inline)
        return {other for other in found if other is not None and other != module}

    def graph(self) -> Graph:
        """An import from one folder into another is an edge between the two folders."""
        graph: Graph = {}
        for module in self.code:
            for other in self.imports(module):
                depth = 1 + sum(module[:size] == other[:size] for size in range(1, min(len(module), len(other)) + 1))
                graph.setdefault(module[:depth], set()).add(other[:depth])
        return graph


def circles(graph: Graph) -> Iterator[list[Module]]:
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[0]].remove(circle[1])
            yield circle
        else:
            return


def main() -> int:
    root = Path(__file__).parent.parent
    found = [
        f"{source.relative_to(root)}: " + " -> ".join("::".join(module) or "crate" for module in circle)
        for source in [root / "api/src", root / "worker/src", *sorted(root.glob("crates/*/src"))]
        for circle in circles(Crate(source).graph())
    ]
    for line in sorted(found):
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
