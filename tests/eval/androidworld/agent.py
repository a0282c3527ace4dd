"""Tapfleet as an AndroidWorld agent. Its first step runs the whole goal, as one task."""
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from pathlib import Path
from typing import Any

from android_world.agents.base_agent import AgentInteractionResult, EnvironmentInteractingAgent
from android_world.env import adb_utils
from fleet import Json
from waiting import HarnessError

from .emulator_fleet import EmulatorFleet

# What a goal sends, deletes or accepts stays in the emulator.
POLICY = {"irreversible": "allow", "terms": "accept", "captcha": "fail", "credentials": "fail"}
# Every goal gets it, since an agent is not told which of them are questions.
OUTPUT_SCHEMA = {
    "type": "object",
    "properties": {
        "answer": {
            "type": "string",
            "description": "Only if the goal asks a question: the bare answer, in the format that it asks for",
        }
    },
}
SECONDS_A_STEP = 90
NO_VERDICT = ("device_lost", "worker_lost")


class Interrupted(BaseException):
    """Ends the run. The suite's runner takes any `Exception` for one episode's, and would go on to the next."""


class TapfleetAgent(EnvironmentInteractingAgent):
    def __init__(self, env: Any, fleet: EmulatorFleet, reports: Path) -> None:
        super().__init__(env, name="tapfleet", transition_pause=None)
        self._fleet, self._reports = fleet, reports
        self._has_run = False

    def reset(self, go_home: bool = False) -> None:
        """`env.reset` would wait for a tree, and turns Wi-Fi on if none comes, after the episode has turned it off."""
        self._has_run = False
        if go_home:
            adb_utils.press_home_button(self.env.controller)
        self.env.hide_automation_ui()

    def step(self, goal: str) -> AgentInteractionResult:
        """A task that failed is never `done`, so the episode counts as one that ran out of steps."""
        if self._has_run:
            return AgentInteractionResult(done=False, data={})
        self._has_run = True
        task = self._carry_out(goal)

        # Android stops accessibility services while UiAutomation is in use, so the forwarder's last tree is from
        # before the task. This drops it, and an evaluator that reads the screen waits for the next.
        self.env.controller.env.reset()
        answer = task["output"].get("answer") or task["summary"]
        self.env.interaction_cache = answer if isinstance(answer, str) else ""
        return AgentInteractionResult(done=task["status"] == "succeeded", data={"task": task})

    def _carry_out(self, goal: str) -> Json:
        # AndroidWorld counts the step that says "done", and Tapfleet does not.
        steps = max(self._max_steps - 1, 1)
        request = {
            "goal": goal.replace("{{", "{{{{"),
            "max_steps": steps,
            "timeout_s": SECONDS_A_STEP * (steps + 1),
            "queue_timeout_s": 180,
            "policy": POLICY,
            "output_schema": OUTPUT_SCHEMA,
            "experience": False,
        }
        try:
            task = self._fleet.carry_out(request)
            report = self._reports / f"{task['id']}.html"
            report.write_bytes(self._fleet.report(task))
        except (HarnessError, OSError) as error:
            raise Interrupted(error) from error

        code, message = (task["error"]["code"], task["error"]["message"]) if task["error"] else (None, None)
        if code == "model_error" and task["usage"]["model_calls"] == 0:
            raise Interrupted(message)
        if code in NO_VERDICT or not task["started_at"]:
            raise HarnessError(message)
        return task
