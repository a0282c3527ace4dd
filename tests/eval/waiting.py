"""Polling, and the error that ends a run."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
POLL_S = 0.1
PATIENCE_S = 180


class HarnessError(Exception):
    """The run cannot go on. It says nothing about the script or the model, so no episode is recorded."""


def wait_for(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        if time.monotonic() > deadline:
            raise HarnessError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(POLL_S)
    return found
