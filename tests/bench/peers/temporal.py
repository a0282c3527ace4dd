"""Usage: temporal.py work|dispatch|throughput ADDRESS [WORKFLOWS]. The last two need the first to be running."""

import asyncio
import json
import sys
import time
from datetime import timedelta
from uuid import uuid4

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

AT_ONCE = 20
GAP_S = 0.02


@activity.defn
async def nothing() -> float:
    return time.time()


@workflow.defn
class OneActivity:
    @workflow.run
    async def run(self) -> float:
        return await workflow.execute_activity(nothing, start_to_close_timeout=timedelta(minutes=1))


async def until_its_activity(client: Client) -> float:
    """Runs a workflow to its end. Gives the milliseconds until its activity began."""
    sent = time.time()
    began = await client.execute_workflow(OneActivity.run, id=str(uuid4()), task_queue="bench")
    return (began - sent) * 1000


async def dispatch(client: Client, workflows: int) -> list[float]:
    times = []
    for _ in range(workflows):
        times.append(await until_its_activity(client))
        await asyncio.sleep(GAP_S)
    return times


async def throughput(client: Client, workflows: int) -> float:
    async def submit() -> None:
        for _ in range(workflows // AT_ONCE):
            await until_its_activity(client)

    began = time.time()
    await asyncio.gather(*(submit() for _ in range(AT_ONCE)))
    return workflows / (time.time() - began)


async def main(role: str, address: str, workflows: str = "0") -> None:
    client = await Client.connect(address)
    if role == "work":
        # The sandbox only guards against mistakes, and would cost time.
        runner = UnsandboxedWorkflowRunner()
        async with Worker(
            client, task_queue="bench", workflows=[OneActivity], activities=[nothing], workflow_runner=runner
        ):
            await until_its_activity(client)
            print("ready", flush=True)
            await asyncio.Event().wait()
    print(json.dumps(await (dispatch if role == "dispatch" else throughput)(client, int(workflows))))


asyncio.run(main(*sys.argv[1:]))
