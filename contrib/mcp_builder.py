"""Runs the mcp-builder skill's evaluation.py on a local Reactive Resume: mcp_builder.py [FILE]

The evaluator itself is not edited. docs/python-evaluator.md says what this works around.
"""

import asyncio
import functools
import importlib
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anthropic
import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


class ReadOnlyTools:
    """What the evaluator needs of a connection. It offers only tools that say they change nothing."""

    def __init__(self, session: ClientSession) -> None:
        self.session = session
        self.offered: set[str] = set()

    async def list_tools(self) -> list[dict[str, Any]]:
        tools = [it for it in (await self.session.list_tools()).tools if it.annotations and it.annotations.readOnlyHint]
        self.offered = {it.name for it in tools}
        return [{"name": it.name, "description": it.description, "input_schema": it.inputSchema} for it in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        if name not in self.offered:
            return f"No tool named {name} is offered."
        # The evaluator passes a string on as it is, and fails on a list of content blocks.
        result = await self.session.call_tool(name, arguments)
        return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


def one_call_a_turn() -> Any:
    """The evaluator answers only the first call of a turn, and the API refuses that."""
    client: Any = anthropic.Anthropic()
    choice = {"type": "auto", "disable_parallel_tool_use": True}
    client.messages.create = functools.partial(client.messages.create, tool_choice=choice)
    return client


def required(name: str) -> str:
    return os.environ.get(name) or sys.exit(f"{name} is not set")


async def main(file: Path) -> None:
    model, key = required("MCP_EVALUATION_MODEL"), required("MCP_EVALUATION_READ_API_KEY")
    origin = os.environ.get("MCP_EVALUATION_APP_URL", "http://127.0.0.1:3000").rstrip("/")
    if urlsplit(origin).hostname not in ("127.0.0.1", "localhost", "::1"):
        sys.exit("MCP_EVALUATION_APP_URL must be on this machine")
    sys.path.insert(0, str(Path(required("MCP_BUILDER_SKILL"), "scripts")))
    evaluation: Any = importlib.import_module("evaluation")
    evaluation.Anthropic = one_call_a_turn

    # No proxy and no redirect, so the key goes to the origin alone.
    http = httpx.AsyncClient(headers={"x-api-key": key}, trust_env=False, timeout=60)
    async with (
        streamable_http_client(f"{origin}/mcp", http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        print(await evaluation.run_evaluation(file, ReadOnlyTools(session), model))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1] if len(sys.argv) > 1 else "evaluation.xml")))
