"""Chromium on the fleet's desktop. The worker launches it, and DevTools only evaluates expressions in it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fleet import LOOPBACK, Fleet, Json
from waiting import PATIENCE_S, HarnessError, wait_for
from websockets.sync.client import ClientConnection, connect

FLAGS = (
    "--force-renderer-accessibility",
    "--force-device-scale-factor=2",
    "--kiosk",
    "--incognito",
    "--test-type",
    "--lang=en-US",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-features=Translate",
    "--password-store=basic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-port=0",
)
# All that a task can have left open on the desktop.
APPS = ("browser", "calculator", "editor")
RESTING_PLACE = {"point": "75%, 75%"}


@dataclass(frozen=True)
class Tab:
    socket: ClientConnection

    def evaluate(self, expression: str) -> Any:
        """Gives None while the tab is between two documents."""
        parameters = {"expression": expression, "returnByValue": True}
        self.socket.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": parameters}))
        while "id" not in (reply := json.loads(self.socket.recv(PATIENCE_S))):
            pass
        if "error" in reply:
            return None
        if thrown := reply["result"].get("exceptionDetails"):
            raise HarnessError(f"the page threw {thrown}")
        return reply["result"]["result"].get("value")


@dataclass
class Browser:
    profile: Path
    _tab: Tab | None = None
    _loads: int = 0

    def settings(self) -> str:
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags = [*FLAGS, *as_root, f"--user-data-dir={self.profile}"]
        return f"apps.browser = {{ path = 'chromium', args = {json.dumps(flags)} }}"

    def show(self, fleet: Fleet, url: str) -> Tab:
        """Loads `url` as a new document, with the pointer beside the task. The pages store nothing."""
        self._loads += 1
        # Chromium would put back what was typed and scrolled at an address that it knows.
        url = f"{url}?load={self._loads}"
        if self._tab:
            self._tab.evaluate(f"location.replace({json.dumps(url)})")
            prepare(fleet, url, [])
            return self._tab

        (self.profile / "DevToolsActivePort").unlink(missing_ok=True)
        closing: list[Json] = [{"action": "terminate_app", "app": app, "optional": True} for app in APPS]
        prepare(fleet, url, [*closing, {"action": "open_url", "url": url}])
        self._tab = Tab(connect(wait_for("Chromium's DevTools", lambda: self._socket_of(url)), proxy=None))
        return self._tab

    def discard(self) -> None:
        """The next page gets a cleared desktop and a new process."""
        if self._tab:
            self._tab.socket.close()
        self._tab = None

    def _socket_of(self, url: str) -> str | None:
        port = (self.profile / "DevToolsActivePort").read_text().split()[0]
        with LOOPBACK.open(f"http://127.0.0.1:{port}/json/list", timeout=PATIENCE_S) as reply:
            return next((str(tab["webSocketDebuggerUrl"]) for tab in json.load(reply) if tab["url"] == url), None)


def prepare(fleet: Fleet, url: str, opening: list[Json]) -> None:
    steps = [*opening, {"action": "move", "target": RESTING_PLACE}, {"action": "wait_for", "target": {"text": "START"}}]
    task = fleet.ended(fleet.submit({"steps": steps}))
    if task["status"] != "succeeded":
        raise HarnessError(f"could not open {url}: {task['error']}")
