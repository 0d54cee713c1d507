"""The official Python SDK as the sandbox's client: python_client.py ORIGIN BINARY"""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamablehttp_client


async def submitted_employer(read, write):
    async with ClientSession(read, write) as session:
        await session.initialize()
        names = [tool.name for tool in (await session.list_tools()).tools]
        assert "api_resume_get_version" in names
        listed = await session.call_tool("list_applications", {})
        beacon = next(it for it in json.loads(listed.content[0].text) if it["company"] == "Beacon Robotics")
        arguments = {"resumeId": beacon["resumeId"], "versionId": beacon["sentResumeVersionId"]}
        version = await session.call_tool("api_resume_get_version", arguments)
        return version.structuredContent["data"]["sections"]["experience"]["items"][0]["company"]


async def main(origin, binary):
    async with streamablehttp_client(f"{origin}/mcp", headers={"x-api-key": "sandbox-read"}) as (read, write, _):
        print("http:", await submitted_employer(read, write))
    async with stdio_client(StdioServerParameters(command=binary, args=["sandbox", "--stdio"])) as (read, write):
        print("stdio:", await submitted_employer(read, write))


asyncio.run(main(*sys.argv[1:]))
