"""Does with the official Python client what each line of its input says, and prints what came of it.

Its arguments are the mode (auto or legacy), and a URL or else the command of a stdio server.
"""

import json
import os
import sys

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def wire(result):
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def call(client, name, arguments, cancel_at=None):
    heard = []
    with anyio.CancelScope() as scope:

        async def hear(_progress, _total, message):
            heard.append(message)
            if cancel_at and cancel_at in message:
                scope.cancel()

        return wire(await client.call_tool(name, arguments, progress_callback=hear)) | {"progress": heard}
    return {"cancelled": True, "progress": heard}


async def obey(client, order):
    match order:
        case {"call": arguments}:
            return await call(client, **arguments)
        case {"read": uri}:
            return wire(await client.read_resource(uri))
        case _:
            lists = wire(await client.list_tools()) | wire(await client.list_resources())
            return lists | {"revision": client.protocol_version}


async def main(mode, where, *args):
    headers = {"Authorization": f"Bearer {os.environ.get('TAPFLEET_TOKEN')}"}
    async with httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http:
        if where.startswith("http"):
            server = streamable_http_client(where, http_client=http)
        else:
            server = StdioServerParameters(command=where, args=list(args), env=dict(os.environ))
        async with Client(server, mode=mode) as client:
            while line := await anyio.to_thread.run_sync(sys.stdin.readline):
                print(json.dumps(await obey(client, json.loads(line))), flush=True)


anyio.run(main, *sys.argv[1:])
