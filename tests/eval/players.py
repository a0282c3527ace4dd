"""Who can play an episode: a model, a task file, a solver in Python, or a recording."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from fleet import Fleet, Json
from goals import Goal, parse_goal
from settings import fleet_environment
from solvers.device import Device, Stuck
from solvers.registry import Solver
from waiting import HarnessError

# The pages' buttons may say "Delete", and delete nothing.
POLICY = {"irreversible": "allow"}


class Player(Protocol):
    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        """Submits a task that has these fields, and gives it once it needs nothing more from us."""


@dataclass(frozen=True)
class Model:
    max_steps: int

    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        # With experience, an episode's result would depend on those before it.
        request = {"goal": sentence, "max_steps": self.max_steps, "policy": POLICY, "experience": False}
        return fleet.submit(fields | request)


@dataclass(frozen=True)
class RecordedModel:
    """A model that gets the goal with its variables apart, and whose success is recorded."""

    model: Model
    pattern: str
    namespace: str

    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        goal = parse_goal(self.pattern, sentence) or Goal(sentence, {})
        recording = {"variables": goal.variables, "replay": "auto", "replay_namespace": self.namespace}
        return self.model.begin(fleet, goal.template, fields | recording)


@dataclass(frozen=True)
class Recording:
    pattern: str
    namespace: str

    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        goal = parse_goal(self.pattern, sentence) or Goal(sentence, {})
        replay = {"replay": "strict", "replay_namespace": self.namespace, "policy": POLICY}
        return fleet.submit(fields | replay | {"goal": goal.template, "variables": goal.variables})


@dataclass(frozen=True)
class TaskFile:
    """It gets the named groups of its `metadata.goal_pattern` as variables."""

    request: Json

    @staticmethod
    def read(binary: Path, file: Path) -> "TaskFile":
        command = [str(binary), "run", "--dry-run", "--file", str(file)]
        checked = subprocess.run(command, capture_output=True, text=True, env=fleet_environment(), check=False)
        if checked.returncode != 0:
            raise HarnessError(checked.stderr)
        return TaskFile(json.loads(checked.stdout))

    @property
    def pattern(self) -> str:
        return str(self.request["metadata"]["goal_pattern"])

    @property
    def has_fixed_steps(self) -> bool:
        return bool(self.request["metadata"].get("fixed_steps"))

    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        if not (goal := parse_goal(self.pattern, sentence)):
            return give_up(fleet, fields)
        return fleet.submit(self.request | fields | {"variables": self.request.get("variables", {}) | goal.variables})


@dataclass(frozen=True)
class Program:
    """A solver, driving a manual task."""

    solver: Solver
    defaults: dict[str, str] = field(default_factory=dict)

    @property
    def pattern(self) -> str:
        return self.solver.pattern

    @property
    def has_fixed_steps(self) -> bool:
        return self.solver.has_fixed_steps

    def begin(self, fleet: Fleet, sentence: str, fields: Json) -> Json:
        if not (goal := parse_goal(self.pattern, sentence)):
            return give_up(fleet, fields)
        humanize = fields["humanize"] | {"enabled": not self.solver.is_precise}
        variables = self.defaults | goal.variables
        task = fleet.submit(fields | {"manual": True, "variables": variables, "humanize": humanize})
        device = Device(fleet, task)
        try:
            self.solver.solve(device, variables)
        # A screen that the solver does not expect ends its episode, and not the run.
        except (Stuck, LookupError, StopIteration, ValueError) as cause:
            device.finish(success=False, summary=f"{type(cause).__name__}: {cause}")
        else:
            device.finish(success=True)
        return task


def give_up(fleet: Fleet, fields: Json) -> Json:
    done = {"action": "done", "success": False, "summary": "the script does not understand the goal"}
    return fleet.submit(fields | {"steps": [done]})
