"""The benchmark's questions as an Inspect AI task."""

import os
from xml.etree import ElementTree

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import pattern
from inspect_ai.solver import Generate, Solver, TaskState, solver, use_tools
from inspect_ai.tool import MCPServer, mcp_connection, mcp_server_http, mcp_server_stdio


def server() -> MCPServer:
    if "STDIO_SERVER" in os.environ:
        command, *arguments = os.environ["STDIO_SERVER"].split()
        return mcp_server_stdio(command=command, args=arguments)
    return mcp_server_http(url=os.environ["MCP_EVALUATION_APP_URL"] + "/mcp")


@solver
def in_one_session(tools: MCPServer) -> Solver:
    """Without a connection held open, Inspect opens a session for each call."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async with mcp_connection(tools):
            state = await use_tools(tools)(state, generate)
            return await generate(state)

    return solve


@task
def chain(file: str) -> Task:
    pairs = ElementTree.parse(file).iter("qa_pair")
    return Task(
        dataset=[Sample(input=it.findtext("question", ""), target=it.findtext("answer", "")) for it in pairs],
        solver=in_one_session(server()),
        scorer=pattern("<response>(.*)</response>"),
    )
