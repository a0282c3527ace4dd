"""A throwaway `tapfleet dev` with a private desktop, and its REST API."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from settings import fleet_environment
from waiting import PATIENCE_S, HarnessError, wait_for

Json = dict[str, Any]
LOOPBACK = build_opener(ProxyHandler({}))


class Refused(HarnessError):
    """The fleet works, and will not do this."""


@dataclass(frozen=True)
class Fleet:
    url: str
    token: str
    model: str

    def submit(self, request: Json) -> Json:
        return self._call("POST", "/v1/tasks", request | {"device": "desktop"})

    def refresh(self, task: Json, wait_s: int = 0) -> Json:
        """Answers as soon as the task has ended, and otherwise after `wait_s`."""
        return self._call("GET", f"/v1/tasks/{task['id']}?wait_s={wait_s}")

    def await_running(self, task: Json) -> None:
        task = self._call("GET", f"/v1/tasks/{task['id']}?wait_s=60&until=running")
        if not task.get("started_at"):
            raise HarnessError(f"a manual task did not start: {task.get('error') or task.get('queued_reason')}")

    def act(self, task: Json, action: Json) -> Json:
        return self._call("POST", f"/v1/tasks/{task['id']}/actions", action)

    def elements(self) -> Json:
        return self._call("GET", "/v1/devices/desktop/elements?filter=all")

    def screenshot(self, query: str) -> bytes:
        return self._fetch("GET", f"/v1/devices/desktop/screenshot?{query}")

    def save_recording(self, task: Json, goal: str, namespace: str) -> None:
        self._call("POST", "/v1/recordings", {"task_id": task["id"], "goal": goal, "namespace": namespace})

    def cancel(self, task: Json) -> None:
        self._call("POST", f"/v1/tasks/{task['id']}/cancel")

    def ended(self, task: Json) -> Json:
        task = self.refresh(task, wait_s=60)
        return task if has_ended(task) else wait_for("a task to end", lambda: self._if_ended(task))

    def report(self, task: Json) -> bytes:
        return self._fetch("GET", f"/v1/tasks/{task['id']}/report?format=html")

    def _if_ended(self, task: Json) -> Json | None:
        task = self.refresh(task)
        return task if has_ended(task) else None

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        reply: Json = json.loads(self._fetch(method, path, body))
        return reply

    def _fetch(self, method: str, path: str, body: Json | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = Request(self.url + path, json.dumps(body).encode() if body else None, headers, method=method)
        try:
            with LOOPBACK.open(request, timeout=PATIENCE_S) as reply:
                return bytes(reply.read())
        except HTTPError as refusal:
            kind = Refused if refusal.code in (409, 422) else HarnessError
            raise kind(f"{method} {path}: {refusal.code} {refusal.read().decode()}") from refusal


def has_ended(task: Json) -> bool:
    return task["status"] in ("succeeded", "failed", "cancelled")


@contextmanager
def running_fleet(binary: Path, folder: Path, settings: str) -> Iterator[Fleet]:
    config, log, data = folder / "settings.toml", folder / "dev.log", folder / "data"
    config.write_text(settings)
    command = [str(binary), "dev", "--desktop", "--no-discover", "--listen", "127.0.0.1:0"]
    with log.open("w") as output:
        dev = subprocess.Popen(
            [*command, "--config", config, "--data-dir", data], stdout=output, stderr=output, env=fleet_environment()
        )

    def announced_model() -> re.Match[str] | None:
        if dev.poll() is not None:
            raise HarnessError(f"tapfleet dev ended:\n{log.read_text()}")
        return re.search(r"^  model +(.+)\n", log.read_text(), re.MULTILINE)

    try:
        model = wait_for("tapfleet dev", announced_model)[1]
        access = json.loads((data / "dev.json").read_text())
        yield Fleet(access["url"], access["token"], model)
    finally:
        dev.terminate()
        dev.wait()
