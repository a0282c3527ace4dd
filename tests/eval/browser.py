"""Chromium on the fleet's desktop. The worker launches it, and DevTools only evaluates expressions in it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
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


@dataclass(frozen=True)
class Browser:
    profile: Path

    def settings(self) -> str:
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags = [*FLAGS, *as_root, f"--user-data-dir={self.profile}"]
        return f"apps.browser = {{ path = 'chromium', args = {json.dumps(flags)} }}"

    @contextmanager
    def showing(self, fleet: Fleet, url: str) -> Iterator[Tab]:
        """Clears the desktop and opens `url` in a new process, so that no episode inherits from another."""
        (self.profile / "DevToolsActivePort").unlink(missing_ok=True)
        steps: list[Json] = [{"action": "terminate_app", "app": app, "optional": True} for app in APPS]
        steps += [{"action": "open_url", "url": url}, {"action": "wait_for", "target": {"text": "START"}}]
        task = fleet.ended(fleet.submit({"steps": steps}))
        if task["status"] != "succeeded":
            raise HarnessError(f"could not open {url}: {task['error']}")
        with connect(wait_for("Chromium's DevTools", lambda: self._socket_of(url)), proxy=None) as socket:
            yield Tab(socket)

    def _socket_of(self, url: str) -> str | None:
        port = (self.profile / "DevToolsActivePort").read_text().split()[0]
        with LOOPBACK.open(f"http://127.0.0.1:{port}/json/list", timeout=PATIENCE_S) as reply:
            return next((str(tab["webSocketDebuggerUrl"]) for tab in json.load(reply) if tab["url"] == url), None)
