"""A small MCP server. It speaks stdio, or streamable HTTP when it is given a port."""

import sys
from typing import Literal

from mcp.server.mcpserver import MCPServer

Unit = Literal["metre", "kilometre", "foot", "mile"]
METRES = {"metre": 1, "kilometre": 1000, "foot": 0.3048, "mile": 1609.344}

server = MCPServer("units")


@server.tool()
def convert_length(length: float, from_unit: Unit, to_unit: Unit) -> float:
    """Convert a length to another unit."""
    return round(length * METRES[from_unit] / METRES[to_unit], 4)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
