"""Which manifest a run uses."""

from collections.abc import Callable
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.labels import label
from agent_cli.core.paths import config_dir
from agent_cli.tools import mcp_config, own_code, trust
from agent_cli.tools.entries import FILE_NAME, read_manifest
from agent_cli.tools.entries import default_manifest as default_manifest


def find_manifest(
    named: Path | None = None,
    *,
    resumed: Path | None = None,
    resumed_was_found: bool = False,
    gate: trust.TrustGate,
    warn: Callable[[str], None],
) -> Path:
    """A resumed chat's manifest that was found, and not named, needs its record of trust again."""
    if named is not None:
        return named.expanduser().absolute()
    found, own = Path(FILE_NAME).absolute(), config_dir() / FILE_NAME
    if resumed is not None:
        if not resumed.is_file():
            warn(f"This chat's manifest, {resumed}, is gone. Name another with --tools.")
        elif still_trusted(resumed, gate, found=resumed_was_found):
            return resumed
        else:
            warn(_skipped(resumed))
    if found not in (resumed, own) and found.is_file():
        try:
            if read_text(found) == read_text(default_manifest()):
                return default_manifest()
            if still_trusted(found, gate, found=True):
                return found
            warn(_skipped(found))
        except ConfigError as error:
            # It may be another program's file, which must not keep ours from starting.
            warn(f"Skipped {FILE_NAME}, which is not trusted. {error}")
    return own if own.is_file() else default_manifest()


def still_trusted(manifest: Path, gate: trust.TrustGate, *, found: bool = False) -> bool:
    """The one check, for every manifest that is not being named on this very command line.

    One that was `found` needs a record of its present text and code. One that was named earlier
    does too once it has any record, and a revocation is one.
    """
    if manifest in (config_dir() / FILE_NAME, default_manifest()):
        return True
    subject = as_found(manifest)
    if not found and trust.recorded(subject) is None:
        return True
    if not gate.admits(subject):
        return False
    if trust.is_always_trusted(subject.folder):
        own_code.pinned.pop(subject.folder.resolve(), None)
    else:
        own_code.pinned.setdefault(subject.folder.resolve(), {}).update(subject.digests)
    return True


def as_found(manifest: Path) -> trust.ProjectPart:
    def code() -> set[Path]:
        from agent_cli.tools.reach import code_of

        return code_of(read_manifest(manifest))

    does = label("runs code")
    folder = mcp_config.project_of(manifest)
    return trust.ProjectPart(manifest, folder, does, lambda: _what_it_runs(manifest), code)


def _what_it_runs(manifest: Path) -> list[str]:
    """A line for each function that the manifest imports and each server that it starts."""
    entries = read_manifest(manifest)
    lines = []
    for entry in (*entries.tools, *entries.servers):
        options = entry.options
        words = [options.get(key, "") for key in ("callable", "command", "url")]
        words += options.get("args", [])
        words += [
            f"{key}={options[key]}"
            for key in ("approval", "settings", "cwd", "env", "env_file", "headers")
            if key in options
        ]
        lines.append(" ".join(" ".join([f"{entry.name}:", *words]).split()))
    return lines


def _skipped(manifest: Path) -> str:
    return label("manifest not trusted", path=manifest)
