"""Plays one episode: opens the page, submits a task, and takes the page's word for how it went."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from browser import Browser, Tab
from fleet import Fleet, Json, has_ended
from miniwob_page import raw_reward, start_episode
from waiting import POLL_S, HarnessError

Solver = Callable[[str], Json]


@dataclass(frozen=True)
class Outcome:
    goal: str
    reward: float | None
    seconds: float
    task: Json

    @property
    def success(self) -> bool:
        """Partial credit is not success."""
        return self.reward == 1


@dataclass(frozen=True)
class Stage:
    fleet: Fleet
    browser: Browser
    pages_url: str
    timeout_s: int

    def play(self, page: str, seed: int, solver: Solver) -> Outcome:
        with self.browser.showing(self.fleet, f"{self.pages_url}/{page}.html") as tab:
            goal = start_episode(tab, seed)
            request = solver(goal) | {"timeout_s": self.timeout_s, "humanize": {"seed": seed}}
            began = time.monotonic()
            task = self.fleet.submit(request | {"queue_timeout_s": 60})
            reward = self._watch(tab, task)
            seconds = time.monotonic() - began
        task = self.fleet.refresh(task)
        # A model would go on against the START cover, and nobody answers a question. A script ends by itself.
        if not has_ended(task) and ("goal" in request or task["status"] == "waiting"):
            self.fleet.cancel(task)
        task = self.fleet.ended(task)
        require_a_fair_try(task)
        return Outcome(goal, reward, seconds, task)

    def _watch(self, tab: Tab, task: Json) -> float | None:
        """Waits for the first reward, or until the task can do no more."""
        while True:
            task = self.fleet.refresh(task)
            reward = raw_reward(tab)
            if reward is not None or has_ended(task) or task["status"] == "waiting":
                return reward
            time.sleep(2 * POLL_S)


def require_a_fair_try(task: Json) -> None:
    """A broken fleet, a wrong key or a server that is down must not pass for a weak model."""
    code = (task.get("error") or {}).get("code")
    is_unanswered = code == "model_error" and task["usage"]["model_calls"] == 0
    if is_unanswered or code in ("device_lost", "worker_lost") or not task.get("started_at"):
        raise HarnessError(f"the episode could not be played: {task.get('error')}")
