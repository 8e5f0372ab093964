"""From a manifest to a toolbox. Loading runs the code that it names, so trust comes first."""

from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.secrets import withhold
from agent_cli.tools.entries import Manifest, read_manifest
from agent_cli.tools.importing import FailedImportError
from agent_cli.tools.loading import forget_user_code
from agent_cli.tools.toolbox import Toolbox
from agent_cli.tools.waiting import Person


def load_manifest(
    path: Path, mcp_config: Path | None = None, person: Person | None = None
) -> Toolbox:
    """Close the toolbox when done: it may have started MCP servers.

    The servers of `mcp_config` join the manifest's own. With no `person`, none can ask anything.
    """
    manifest = read_manifest(path)
    if mcp_config is not None:
        manifest = _joined(manifest, mcp_config)
    withhold(manifest.variables)
    toolbox = Toolbox(manifest=path.absolute())
    toolbox.person = person
    for entry in manifest.tools:
        try:
            toolbox.add(entry)
        except ConfigError as error:
            # Nobody listed the functions of a Python file, so one that is no tool is no mistake.
            if path.suffix != ".py" or isinstance(error.__cause__, FailedImportError):
                raise
            toolbox.warnings.append(f"{error} It is left out.")
    start_servers(toolbox, manifest)
    return toolbox


def start_servers(toolbox: Toolbox, manifest: Manifest) -> None:
    """The SDK is slow to import, so only a manifest that names a server pays for it."""
    toolbox.warnings += manifest.faults
    toolbox.servers_off = [entry.name for entry in manifest.servers if not entry.enabled]
    if servers := [entry for entry in manifest.servers if entry.enabled]:
        from agent_cli.tools.mcp_tools import add_servers

        add_servers(toolbox, servers)


def reload_manifest(old: Toolbox, mcp_config: Path | None = None) -> Toolbox:
    """Read the manifest and its modules again. If that raises, `old` still works."""
    if old.manifest is None:
        return old
    forget_user_code()
    new = load_manifest(old.manifest, mcp_config, old.person)
    for name, on in old.switched.items():
        try:
            new.switch(name, on=on)
        except ConfigError as error:
            new.warnings.append(str(error))
    old.close()
    return new


def _joined(manifest: Manifest, config: Path) -> Manifest:
    """Of two servers with one name, the manifest's wins, as only it can set our options."""
    try:
        more = read_manifest(config)
    except ConfigError as error:
        more = Manifest([], [], [f"Skipped {config.name}. {error}"])
    taken = {entry.name for entry in manifest.servers}
    servers = [*manifest.servers, *(entry for entry in more.servers if entry.name not in taken)]
    return Manifest(manifest.tools, servers, manifest.faults + more.faults)
