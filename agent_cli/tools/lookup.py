"""Which manifest a run uses."""

from collections.abc import Callable
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.paths import config_dir
from agent_cli.tools.entries import FILE_NAME, read_manifest
from agent_cli.tools.entries import default_manifest as default_manifest

Confirm = Callable[[str], bool]


def find_manifest(
    named: Path | None = None,
    *,
    resumed: Path | None = None,
    resumed_was_found: bool = False,
    confirm: Confirm | None = None,
    warn: Callable[[str], None],
) -> Path:
    """`confirm` asks the user a question, and is None where there is no terminal.

    A resumed chat's manifest that was found, and not named, needs its record of trust again.
    """
    if named is not None:
        return named.expanduser().absolute()
    found, own = Path(FILE_NAME).absolute(), config_dir() / FILE_NAME
    if resumed is not None:
        if not resumed.is_file():
            warn(f"This chat's manifest, {resumed}, is gone. Name another with --tools.")
        elif still_trusted(resumed, confirm, found=resumed_was_found):
            return resumed
        else:
            warn(_skipped(resumed))
    if found not in (resumed, own) and found.is_file():
        try:
            if read_text(found) == read_text(default_manifest()):
                return default_manifest()
            if still_trusted(found, confirm, found=True):
                return found
            warn(_skipped(found))
        except ConfigError as error:
            # It may be another program's file, which must not keep ours from starting.
            warn(f"Skipped {FILE_NAME}, which is not trusted. {error}")
    return own if own.is_file() else default_manifest()


def still_trusted(manifest: Path, confirm: Confirm | None, *, found: bool = False) -> bool:
    """The one check, for every manifest that is not being named on this very command line.

    One that was `found` needs a record of its present text. One that was named earlier does too
    once it has any record, and a revocation is one.
    """
    from agent_cli.tools import trust

    if manifest in (config_dir() / FILE_NAME, default_manifest()):
        return True
    now, before = trust.fingerprint(manifest), trust.recorded(manifest)
    if now == before or (before is None and not found):
        return True
    if confirm is None:
        return False
    states = {None: "is new here", trust.REVOKED: "had its trust withdrawn"}
    state = states.get(before, "has changed since you trusted it")
    listed = "".join(f"  {line}\n" for line in what_it_runs(manifest))
    if not confirm(f"{manifest} {state}. It runs this code with your rights:\n{listed}Trust it?"):
        return False
    trust.record(manifest, now)
    return trust.fingerprint(manifest) == now  # It may have changed while the question was open.


def what_it_runs(manifest: Path) -> list[str]:
    """A line for each function that the manifest imports and each server that it starts."""
    entries = read_manifest(manifest)
    lines = []
    for entry in (*entries.tools, *entries.servers):
        options = entry.options
        words = [options.get(key, "") for key in ("callable", "command", "url")]
        words += options.get("args", [])
        words += [
            f"{key}={options[key]}"
            for key in ("approval", "settings", "env", "headers")
            if key in options
        ]
        lines.append(" ".join(" ".join([f"{entry.name}:", *words]).split()))
    return lines


def _skipped(manifest: Path) -> str:
    return (
        f"Skipped {manifest}, which is not trusted as it stands. "
        "Read it, then run `agent tools trust` in its folder or name it with --tools."
    )
