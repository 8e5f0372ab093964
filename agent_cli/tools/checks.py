"""What makes a tool hard for a small model to use."""

from agent_cli.tools.tool import Tool

_MIN_NAME = 4
_MIN_DESCRIPTION_BYTES = 12


def weak_descriptions(tool: Tool) -> list[str]:
    """One sentence for each weakness, with its fix."""
    found = []
    description = tool.spec.description.strip()
    restates_name = description.lower().rstrip(".") == tool.name.replace("_", " ").lower()
    if not description:
        found.append(f"{tool.name} has no description. Give the function a docstring.")
    elif restates_name or len(description.encode()) < _MIN_DESCRIPTION_BYTES:
        found.append(f"{tool.name} has a vague description. Say what it does and returns.")
    if len(tool.name) < _MIN_NAME:
        found.append(f"{tool.name} is so short that Ollama may find it in other words. Rename it.")
    for name, schema in tool.spec.parameters["properties"].items():
        if not {"type", "enum", "anyOf"} & schema.keys():
            found.append(f"{tool.name}: `{name}` has no type. Annotate it.")
        elif len(name) < _MIN_NAME - 1 and "description" not in schema:
            found.append(f"{tool.name}: `{name}` is not explained. Describe it under `Args:`.")
    return found
