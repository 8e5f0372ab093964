"""A chat as a document."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Literal

from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import english, label
from agent_cli.core.messages import Message, Source
from agent_cli.sessions.inert_markdown import code, escaped, inert
from agent_cli.sessions.records import Entry, Session, message_to_json

Format = Literal["markdown", "json"]
JSON_VERSION = 1


def format_for(path: Path | None) -> Format:
    return "json" if path and path.suffix.lower() == ".json" else "markdown"


def export(session: Session, entries: Sequence[Entry], kind: Format) -> str:
    if kind == "json":
        data = to_json(session, entries)
        return json.dumps(data, ensure_ascii=False, indent=2, default=str) + "\n"
    parts = [f"# {escaped(session.title or session.name)}"]
    about = f"Chat {session.name}, {session.setup.model}, {local_time(session.created)}"
    parts.append(escaped(about))
    if session.setup.system:
        parts += ["## System", inert(session.setup.system)]
    for entry in entries:
        parts += _sections(entry.message)
        warnings = [english("warning") + warning for warning in entry.warnings]
        errors = [english("error") + entry.error] if entry.error else []
        parts += map(escaped, [*warnings, *entry.actions, *errors])
    return "\n\n".join(parts) + "\n"


def write_new(path: Path, document: str) -> None:
    """Never replaces a file: the name may be a slip."""
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(document)
    except FileExistsError as error:
        raise ConfigError(f"{path} already exists. Choose another name, or remove it.") from error
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


def to_json(session: Session, entries: Sequence[Entry]) -> dict[str, object]:
    listed = [
        message_to_json(entry.message) | ({"record": entry.record} if entry.record else {})
        for entry in entries
    ]
    return {"version": JSON_VERSION, **summary(session), "messages": listed}


def summary(session: Session) -> dict[str, object]:
    return {
        "name": session.name,
        "title": session.title,
        "created": _moment(session.created).isoformat(timespec="seconds"),
        "updated": _moment(session.updated).isoformat(timespec="seconds"),
        **asdict(session.setup),
    }


def sources_line(sources: Sequence[Source], words: Callable[..., str] = label) -> str:
    """As in `Sources: lease.pdf, pages 3, 4; rent.xlsx`."""
    files = []
    for path in dict.fromkeys(source.path for source in sources):
        pages = sorted({each.page for each in sources if each.path == path and each.page})
        where = words("pages", n=len(pages), pages=", ".join(map(str, pages))) if pages else ""
        files.append(path + where)
    return words("sources", n=len(files), files="; ".join(files))


def local_time(timestamp: float) -> str:
    return f"{_moment(timestamp):%Y-%m-%d %H:%M}"


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone()


def _sections(message: Message) -> list[str]:
    if message.role == "tool":
        return [f"**[Tool Result]** {_name(message.tool_name)}", code(message.content)]
    parts = [f"## {message.role.capitalize()}", inert(message.content)] if message.content else []
    parts += ["*(an image was attached)*"] * len(message.images)
    parts += [escaped(sources_line(message.sources, english))] if message.sources else []
    for call in message.tool_calls:
        arguments = call.unparsed or json.dumps(call.arguments, ensure_ascii=False, default=str)
        parts += [f"**[Tool Call]** {_name(call.name)}", code(arguments)]
    return parts


def _name(tool: str | None) -> str:
    """The model may have made it up."""
    return f"`{tool}`" if re.fullmatch(r"[\w.-]+", tool or "") else escaped(tool or "")
