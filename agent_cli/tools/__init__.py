"""Tools: from functions, manifests and MCP servers to results."""
