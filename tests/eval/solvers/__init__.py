"""Programs that solve the tasks which a task file cannot. They get a goal's variables and a `Device`, and no more."""

from . import (
    choosing,
    colours,
    dragging,
    editing,
    feeds,
    forms,
    games,
    geometry,
    mail,
    navigating,
    reading,
    shapes,
    timing,
    travel,
)
from .registry import Solver

THEMES = (
    choosing,
    colours,
    dragging,
    editing,
    feeds,
    forms,
    games,
    geometry,
    mail,
    navigating,
    reading,
    shapes,
    timing,
    travel,
)
SOLVERS = {task: it for theme in THEMES for it in vars(theme).values() if isinstance(it, Solver) for task in it.tasks}
