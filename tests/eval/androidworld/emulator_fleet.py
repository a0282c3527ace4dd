"""A throwaway `tapfleet dev` whose one device is the emulator."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fleet import Fleet, Json, has_ended
from settings import fleet_environment
from waiting import HarnessError, wait_for

DEVICE = "emulator"
ANDROID_VARIABLES = ("TAPFLEET_ANDROID_HELPER", "TAPFLEET_ANDROID_HELPER_FILE", "TAPFLEET_KEYBOARD_APK")
NO_HELP = "Nobody can help. Go by the goal and the screen."


class EmulatorFleet(Fleet):
    def carry_out(self, request: Json) -> Json:
        """Gives the task once it has ended, and the worker has let go of the emulator's UiAutomation."""
        # AndroidWorld restarts adb whenever one of its commands fails.
        self.await_device()
        task = self._call("POST", "/v1/tasks", request | {"device": DEVICE})
        while not has_ended(task):
            if task["question"]:
                self._answer(task)
            task = self._call("GET", f"/v1/tasks/{task['id']}?wait_s=60")
        self.await_device()
        return task

    def await_device(self) -> None:
        def device() -> Json:
            listed = self._call("GET", "/v1/devices")["items"]
            return dict(listed[0]) if listed else {"status": "offline", "reason": "it is not attached"}

        try:
            wait_for("the emulator to be idle", lambda: device()["status"] == "idle")
        except HarnessError as error:
            raise HarnessError(f"{error}: it is {device()['status']} ({device()['reason']})") from error

    def _answer(self, task: Json) -> None:
        """The benchmark has no person, so all is approved and nothing is told."""
        question = task["question"]
        if question["needs_approval"]:
            answer: Json = {"approve": True}
        elif question.get("needs_text") or question["secret"]:
            answer = {"approve": False, "text": NO_HELP}
        else:
            answer = {"text": NO_HELP}
        self._call("POST", f"/v1/tasks/{task['id']}/answer", answer | {"question_id": question["id"]})


@contextmanager
def running_fleet(binary: Path, device_url: str, log: Path) -> Iterator[EmulatorFleet]:
    with TemporaryDirectory(prefix="tapfleet-androidworld-") as scratch, log.open("w") as output:
        folder = Path(scratch)
        folder.chmod(0o711)  # Under root, Postgres runs as another user.
        # An empty file, since the user's own may name real devices.
        config, data = folder / "settings.toml", folder / "data"
        config.touch()
        command = [str(binary), "dev", "--no-discover", "--listen", "127.0.0.1:0", f"--device={DEVICE}={device_url}"]
        environment = fleet_environment() | {name: os.environ[name] for name in ANDROID_VARIABLES if name in os.environ}
        dev = subprocess.Popen(
            [*command, "--config", config, "--data-dir", data], stdout=output, stderr=output, env=environment
        )

        def announced_model() -> re.Match[str] | None:
            if dev.poll() is not None:
                raise HarnessError(f"tapfleet dev ended:\n{log.read_text()}")
            return re.search(r"^  model +(.+)\n", log.read_text(), re.MULTILINE)

        try:
            model = wait_for("tapfleet dev", announced_model)[1]
            if model.startswith("none"):
                raise HarnessError("no model is configured: set ANTHROPIC_API_KEY, or see docs/models.md")
            access = json.loads((data / "dev.json").read_text())
            yield EmulatorFleet(access["url"], access["token"], model)
        finally:
            dev.terminate()
            dev.wait()
