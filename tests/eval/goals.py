"""A goal's sentence, taken apart by a script's pattern."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    # The sentence, with a placeholder for each variable.
    template: str
    variables: dict[str, str]


def parse_goal(pattern: str, sentence: str) -> Goal | None:
    """The pattern's named groups are the variables. They must not hold each other."""
    match = re.fullmatch(pattern, sentence)
    if not match:
        return None
    variables = {name: text for name, text in match.groupdict().items() if text is not None}
    template = sentence
    for name in sorted(variables, key=match.start, reverse=True):
        template = f"{template[: match.start(name)]}{{{{{name}}}}}{template[match.end(name) :]}"
    return Goal(template, variables)
