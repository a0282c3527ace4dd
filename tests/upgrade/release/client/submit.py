"""Saves a note on a simulated phone, follows the task, and writes screen.png. See docs/clients.md."""

import os
import sys
import time
from pathlib import Path
from typing import TypeVar

from tapfleet_client import AuthenticatedClient, models
from tapfleet_client.api.devices import get_screenshot
from tapfleet_client.api.events import list_events
from tapfleet_client.api.tasks import get_task, submit_task

T = TypeVar("T")


def ok(reply: T | models.Problem | None) -> T:
    if reply is None or isinstance(reply, models.Problem):
        sys.exit(f"{reply.code}: {reply.detail}" if reply else "no reply")
    return reply


client = AuthenticatedClient(os.environ["TAPFLEET_URL"], os.environ["TAPFLEET_TOKEN"])
request = models.TaskRequest(
    labels=models.TaskRequestLabels.from_dict({"simulated": "true"}),
    steps=[
        models.LaunchAppAction(action="launch_app", app="notes"),
        models.TapAction(action="tap", target=models.Target(text="Add note")),
        models.InputTextAction(action="input_text", target=models.Target(role="textbox"), text="Hello from Python"),
        models.TapAction(action="tap", target=models.Target(text="Save")),
        models.AssertAction(action="assert", target=models.Target(text="Hello from Python")),
    ],
)
task = ok(submit_task.sync(client=client, body=request))

after, ended = 0, False
while not ended:
    time.sleep(0.25)
    for event in ok(list_events.sync(task.id, client=client, after=after)).items:
        print(event.seq, event.type_, event.data.purpose if isinstance(event, models.StepIntentEvent) else "")
        after = event.seq
        ended |= event.type_ in ("task.succeeded", "task.failed", "task.cancelled")

task = ok(get_task.sync(task.id, client=client))
if task.status != "succeeded" or not task.device:
    sys.exit(task.error.message if task.error else task.status)
screenshot = ok(get_screenshot.sync(task.device, client=client, format_="png"))
Path("screen.png").write_bytes(screenshot.payload.read())
