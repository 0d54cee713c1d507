"""A server on the official SDK, with what a real client must cope with. Arguments: a transport and a port."""

import sys

from mcp.server.fastmcp import Context, FastMCP, Image
from mcp.types import ToolAnnotations

server = FastMCP("projects", instructions="Select a project first.", port=int(sys.argv[2]), log_level="ERROR")
read_only = ToolAnnotations(readOnlyHint=True)
selections = {}


@server.tool(annotations=read_only)
def select(ctx: Context) -> str:
    selections[ctx.session] = "chosen"
    return "ok"


@server.tool(annotations=read_only)
def selected(ctx: Context) -> str:
    return selections.get(ctx.session, "none")


@server.tool(annotations=read_only)
def chart():
    return ["42", Image(data=b"picture", format="png")]


@server.resource("notes://answer")
def answer() -> str:
    return "42"


server.run(sys.argv[1])
