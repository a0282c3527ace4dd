"""The two ways to turn a goal's sentence into a task request."""

import json
import re
import subprocess
from pathlib import Path

from fleet import Json
from settings import fleet_environment
from waiting import HarnessError


def goal_request(goal: str, max_steps: int) -> Json:
    # The pages' buttons may say "Delete", and delete nothing.
    return {"goal": goal, "max_steps": max_steps, "policy": {"irreversible": "allow"}}


def script_request(goal: str, binary: Path, file: Path) -> Json:
    """The task file, with the named groups of its `metadata.goal_pattern` as variables."""
    command = [str(binary), "run", "--dry-run", "--file", str(file)]
    checked = subprocess.run(command, capture_output=True, text=True, env=fleet_environment(), check=False)
    if checked.returncode != 0:
        raise HarnessError(checked.stderr)
    request: Json = json.loads(checked.stdout)
    match = re.fullmatch(request["metadata"]["goal_pattern"], goal)
    if not match:
        raise HarnessError(f"the goal_pattern of {file.name} does not match: {goal}")
    found = {name: text for name, text in match.groupdict().items() if text is not None}
    return request | {"variables": request.get("variables", {}) | found}
