"""From a manifest's entry to a tool."""

from dataclasses import replace
from functools import partial

from agent_cli.tools.entries import Entry, expand_variables, located
from agent_cli.tools.importing import import_callable
from agent_cli.tools.tool import Tool

_HANDLED_HERE = ("callable", "enabled", "isolate", "settings")


def load_tool(entry: Entry) -> Tool:
    reference = entry.options["callable"]
    with located(entry.manifest, f"tool `{entry.name}`"):
        tool = Tool.from_function(
            import_callable(reference, entry.folder),
            name=entry.name,
            settings=expand_variables(entry.options.get("settings", {})),
            folder=entry.folder,
            **{key: value for key, value in entry.options.items() if key not in _HANDLED_HERE},
        )
    if entry.options.get("isolate"):
        from agent_cli.tools.isolation import run_isolated

        tool = replace(tool, run=partial(run_isolated, entry))
    return tool
