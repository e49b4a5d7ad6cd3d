"""The real server as a process of its own, and the SDK's real client."""

import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TOKEN = "a-token-for-these-tests-only"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def token():
    return TOKEN


@pytest.fixture
def command():
    return lambda root, *options: [
        sys.executable,
        "-m",
        "vaultsync",
        "-C",
        str(root),
        "mcp",
        *options,
    ]


@pytest.fixture
def serve(command):
    """Starts an HTTP server on a free port, and gives its process and address."""
    started = []

    def start(root, *options, token=TOKEN):
        process = subprocess.Popen(
            command(root, "--http", "--port=0", *options),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"VAULTSYNC_MCP_TOKEN": token},
        )
        started.append(process)
        said = process.stderr.readline()
        address = re.search(r"http://\S+", said)
        assert address, said
        return process, address[0]

    yield start
    for process in started:
        process.kill()
        process.wait()


class Model:
    """Calls tools as a model would, and keeps all that it was told."""

    def __init__(self, client):
        self.client, self.called, self.heard = client, set(), []

    async def attempt(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        (content,) = result.content
        self.heard.append(content.text)
        if not result.is_error:
            self.called.add(tool)
        return result.is_error, content.text

    async def __call__(self, tool, /, **arguments):
        is_error, text = await self.attempt(tool, **arguments)
        assert not is_error, text
        return json.loads(text)

    async def refused(self, tool, /, **arguments):
        is_error, text = await self.attempt(tool, **arguments)
        assert is_error, text
        return text

    async def resources(self):
        listed = (await self.client.list_resources()).resources
        read = {
            resource.uri: (await self.client.read_resource(resource.uri)).contents[0].text
            for resource in listed
        }
        self.heard += [*map(repr, listed), *read.values()]
        return read


@pytest.fixture
def connect(command, serve):
    @asynccontextmanager
    async def run(root, *options, transport="stdio", mode="auto"):
        if transport == "stdio":
            program, *arguments = command(root, *options)
            server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
            async with Client(server, mode=mode) as client:
                yield Model(client)
        else:
            _, address = serve(root, *options)
            headers = {"Authorization": f"Bearer {TOKEN}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http,
                Client(streamable_http_client(address, http_client=http), mode=mode) as client,
            ):
                yield Model(client)

    return run
