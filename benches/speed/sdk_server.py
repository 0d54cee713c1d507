"""The mock's `lookup` on the official SDK, whose imports take most of a process's time."""

import sys

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("chain", log_level="ERROR")


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def lookup(key: str) -> str:
    """Looks a key up."""
    chain, link = key.split(".")
    return f"Next is KEY<{chain}.{int(link) + 1}>"


with open(sys.argv[1], "a") as starts:
    starts.write("started\n")
server.run()
