"""Plays one episode: opens the page, lets a player submit a task, and takes the page's word for how it went."""

import math
import time
from dataclasses import dataclass

from browser import Browser, Tab
from fleet import Fleet, Json, has_ended
from miniwob_page import raw_reward, start_episode
from players import Model, Player, RecordedModel
from waiting import HarnessError


@dataclass(frozen=True)
class Outcome:
    goal: str
    reward: float | None
    seconds: float
    task: Json
    # What the task was waiting for an answer to, when it was cancelled.
    question: Json | None

    @property
    def success(self) -> bool:
        """Partial credit is not success."""
        return self.reward is not None and math.isclose(self.reward, 1)

    @property
    def false_success(self) -> bool:
        return self.task["status"] == "succeeded" and not self.success


@dataclass(frozen=True)
class Stage:
    fleet: Fleet
    browser: Browser
    pages_url: str
    timeout_s: int
    stops_at_reward: bool
    shows_ending: bool = False

    def play(self, page: str, seed: int, player: Player) -> Outcome:
        tab = self.browser.show(self.fleet, f"{self.pages_url}/{page}.html")
        goal = start_episode(tab, seed, self.shows_ending)
        began = time.monotonic()
        fields = {"timeout_s": self.timeout_s, "queue_timeout_s": 60, "humanize": {"seed": seed}}
        task = player.begin(self.fleet, goal, fields)
        is_model = isinstance(player, Model | RecordedModel)
        task, reward = self._watch(tab, task, stops_at_reward=is_model and self.stops_at_reward)
        seconds = time.monotonic() - began

        question = task.get("question")
        if not has_ended(task):
            self.fleet.cancel(task)
            task = self.fleet.ended(task)
        require_a_fair_try(task)
        # A script stays on its page. A model may zoom, open tabs or start applications.
        if is_model:
            self.browser.discard()
        return Outcome(goal, reward, seconds, task, question)

    def _watch(self, tab: Tab, task: Json, stops_at_reward: bool) -> tuple[Json, float | None]:
        """Waits until the task can do no more. Nobody answers a question."""
        reward = None
        while True:
            task = self.fleet.refresh(task, wait_s=1)
            # It is read as the task runs, which may go on to leave the page.
            reward = raw_reward(tab) if reward is None else reward
            if has_ended(task) or task["status"] == "waiting" or (stops_at_reward and reward is not None):
                return task, reward


def require_a_fair_try(task: Json) -> None:
    """A broken fleet, a wrong key or a server that is down must not pass for a weak model."""
    code = (task.get("error") or {}).get("code")
    is_unanswered = code == "model_error" and task["usage"]["model_calls"] == 0
    is_unstarted = not task.get("started_at") and code != "not_recorded"
    if is_unanswered or is_unstarted or code in ("device_lost", "worker_lost"):
        raise HarnessError(f"the episode could not be played: {task.get('error')}")
