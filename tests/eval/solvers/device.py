"""All that a solver can see and do: the public REST API, for one manual task."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypeVar

from fleet import Fleet, Json, Refused, has_ended
from PIL import Image

from .screen import Element, Point, tree_of

T = TypeVar("T")
Aim = Json | Element | Point
# As long as a script's step waits for its target.
PATIENCE_S = 5
POLL_S = 0.2
MOST_SCROLLS = 30


class Stuck(Exception):
    """An action failed, or the screen is not as the solver needs it."""


def button(label: str) -> Json:
    return {"text": label, "role": "button", "match": "exact"}


def inside(id: str, text: str) -> Json:
    """The goal shows many of the labels that it names, so a target says where to look."""
    return {"text": text, "match": "exact", "within": {"id": id}}


def target_of(aim: Aim) -> Json:
    if isinstance(aim, tuple):
        return {"x": round(aim[0]), "y": round(aim[1])}
    return aim.target if isinstance(aim, Element) else aim


@dataclass
class Device:
    _fleet: Fleet
    _task: Json
    _is_running: bool = False

    def look(self) -> Element:
        """The tree. It waits out the cover that a page shows before its episode."""
        return self.until("the page", lambda screen: screen if "START" not in screen.texts() else None)

    def area(self) -> Element:
        """The part of the page that is below the goal."""
        return self.look().by_id("area")

    def until(self, what: str, find: Callable[[Element], T | None]) -> T:
        deadline = time.monotonic() + PATIENCE_S
        while not (found := find(tree_of(self._fleet.elements()))):
            if time.monotonic() > deadline:
                raise Stuck(f"{what} did not show")
            time.sleep(POLL_S)
        return found

    def picture(self) -> Image.Image:
        return Image.open(BytesIO(self._fleet.screenshot("format=png"))).convert("RGB")

    def thumbnail(self, edge: int) -> Image.Image:
        """It comes sooner than a picture."""
        return Image.open(BytesIO(self._fleet.screenshot(f"max_edge={edge}"))).convert("RGB")

    def views(self, id: str) -> Iterator[Element]:
        """Scrolls an element to its end, by arrow keys: a notch of the wheel is nearly its whole height."""
        self.tap({"id": id, "point": "1%, 1%"})
        before = None
        for _ in range(MOST_SCROLLS):
            view = self.look().by_id(id)
            if (places := [it.box for it in view.all()]) == before:
                return
            before = places
            yield view
            self.press("down", times=2)

    def tap(self, aim: Aim) -> None:
        self.act("tap", target=target_of(aim))

    def move(self, aim: Aim) -> None:
        self.act("move", target=target_of(aim))

    def drag(self, start: Aim, end: Aim, duration_ms: int = 500) -> None:
        self.send({"action": "drag", "from": target_of(start), "to": target_of(end), "duration_ms": duration_ms})

    def set(self, aim: Aim, value: object) -> None:
        self.act("set", target=target_of(aim), value=str(value))

    def press(self, keys: str, times: int = 1) -> None:
        if times:
            self.act("press_key", keys=keys.split("+"), times=times)

    def reach(self, target: Json, within: str, direction: str = "down") -> None:
        """Scrolls to a target that has a text, and taps it."""
        self.act("scroll_to", target=target, within={"id": within}, direction=direction, amount=1)
        self.tap(target)

    def read(self, target: Json) -> Any:
        return self.act("read", target=target, into="value")["output"]["value"]

    def submit(self) -> None:
        self.tap(button("Submit"))

    def act(self, action: str, **fields: object) -> Json:
        return self.send({"action": action, **fields})

    def send(self, action: Json, waits: bool = True) -> Json:
        """A manual task does not wait for a target, so an action that found none is sent again."""
        if not self._is_running:
            self._fleet.await_running(self._task)
            self._is_running = True
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                reply = self._fleet.act(self._task, action)
            except Refused as refusal:
                raise Stuck(refusal) from refusal
            result: Json = reply.get("result") or {}
            if reply["outcome"] == "succeeded":
                return result
            cause: str = result["error"]["message"] if result.get("error") else reply["outcome"]
            if not (waits and cause.startswith("no element matches") and time.monotonic() < deadline):
                raise Stuck(f"{action['action']}: {cause}")
            time.sleep(POLL_S)

    def finish(self, success: bool, summary: str | None = None) -> None:
        self._fleet.await_running(self._task)
        # It may have timed out.
        if not has_ended(self._fleet.refresh(self._task)):
            self._fleet.act(self._task, {"action": "done", "success": success, "summary": summary})
