"""What a solver says about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from .device import Device

Values = dict[str, str]
Solve = Callable[[Device, Values], None]


@dataclass(frozen=True)
class Solver:
    solve: Solve
    # Its named groups are the goal's variables.
    pattern: str
    tasks: tuple[str, ...] = ()
    # Every seed takes the same actions, on targets that only the goal's variables change. Model-labelled.
    has_fixed_steps: bool = False
    # Its gestures must not be humanized.
    is_precise: bool = False


def solves(*tasks: str, goal: str, fixed_steps: bool = False, precise: bool = False) -> Callable[[Solve], Solver]:
    return lambda solve: Solver(solve, goal, tasks, fixed_steps, precise)
