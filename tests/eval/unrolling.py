"""Sends a task file's steps to a manual task, since only that can be saved as a recording."""

from fleet import Json
from players import Program, TaskFile
from solvers.device import Device, Stuck
from solvers.registry import Solver, Values

DEFAULT_ROUNDS = 20
CHECK_FIELDS = ("target", "visible", "timeout_ms")


def as_program(file: TaskFile) -> Program:
    def solve(device: Device, _: Values) -> None:
        send(device, file.request["steps"])

    return Program(Solver(solve, file.pattern), defaults=file.request.get("variables", {}))


def send(device: Device, steps: list[Json]) -> None:
    """A manual task takes no blocks, so their conditions become checks, which a recording leaves out."""
    for step in steps:
        try:
            if step["action"] == "if":
                send(device, step.get("then" if holds(device, step) else "else", []))
            elif step["action"] == "repeat":
                repeat(device, step)
            else:
                device.send(step | {"optional": False}, waits=not step.get("optional"))
        except Stuck:
            if not step.get("optional"):
                raise


def repeat(device: Device, block: Json) -> None:
    for _ in range(block.get("max", DEFAULT_ROUNDS)):
        if "until" in block and holds(device, {"target": block["until"], "timeout_ms": 0}):
            return
        send(device, block["steps"])


def holds(device: Device, condition: Json) -> bool:
    if "comparison" in condition:
        check = {"action": "compare", "comparison": condition["comparison"]}
    else:
        check = {"action": "assert"} | {key: condition[key] for key in CHECK_FIELDS if key in condition}
    try:
        device.send(check, waits=False)
    except Stuck:
        return False
    return True
