"""From a manifest to a toolbox. Loading runs the code that it names, so trust comes first."""

from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.secrets import withhold
from agent_cli.tools.entries import Manifest, read_manifest
from agent_cli.tools.loading import forget_user_code
from agent_cli.tools.toolbox import Toolbox


def load_manifest(path: Path) -> Toolbox:
    """Close the toolbox when done: it may have started MCP servers."""
    manifest = read_manifest(path)
    withhold(manifest.variables)
    toolbox = Toolbox(manifest=path.absolute())
    for entry in manifest.tools:
        toolbox.add(entry)
    start_servers(toolbox, manifest)
    return toolbox


def start_servers(toolbox: Toolbox, manifest: Manifest) -> None:
    """The SDK is slow to import, so only a manifest that names a server pays for it."""
    toolbox.servers_off = [entry.name for entry in manifest.servers if not entry.enabled]
    if servers := [entry for entry in manifest.servers if entry.enabled]:
        from agent_cli.tools.mcp_tools import add_servers

        add_servers(toolbox, servers)


def reload_manifest(old: Toolbox) -> Toolbox:
    """Read the manifest and its modules again. If that raises, `old` still works."""
    if old.manifest is None:
        return old
    forget_user_code()
    new = load_manifest(old.manifest)
    for name, on in old.switched.items():
        try:
            new.switch(name, on=on)
        except ConfigError as error:
            new.warnings.append(str(error))
    old.close()
    return new
