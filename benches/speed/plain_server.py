"""The mock's `lookup` on standard input and output, with no SDK, so that it starts quickly."""

import json
import sys
from typing import Any

LOOKUP = {
    "name": "lookup",
    "description": "Looks a key up.",
    "inputSchema": {"type": "object", "properties": {"key": {"type": "string", "description": "The key."}}},
    "annotations": {"readOnlyHint": True},
}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        server = {"name": "chain", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}}
    if method == "tools/list":
        return {"result": {"tools": [LOOKUP]}}
    if method == "tools/call":
        chain, link = params["arguments"]["key"].split(".")
        return {"result": {"content": [{"type": "text", "text": f"Next is KEY<{chain}.{int(link) + 1}>"}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


with open(sys.argv[1], "a") as starts:
    starts.write("started\n")
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        outcome = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
