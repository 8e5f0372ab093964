"""The options that several commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from agent_cli.core.settings import Calling

Group = Literal["server", "model", "turn", "tools", "approval", "session", "docs", "trace"]
Command = Callable[..., None]

HEADINGS = ("Options", "Tools", "Saved chats", "Model", "Server", "Other")
"""Of `--help`, in order. The first holds a command's own options, and the common ones."""
_HEADING_OF: dict[Group, str] = {
    "tools": "Tools",
    "approval": "Tools",
    "session": "Saved chats",
    "turn": "Model",
    "server": "Server",
}
GIVEN = "agent_cli.given_options"


def option(
    group: Group,
    flags: str,
    help: str,
    default: Any = None,
    *,
    common: bool = False,
    **details: Any,
) -> Any:
    """`flags` is as the help shows it: the flags, then any name for their value."""
    words = flags.split()
    metavar = None if words[-1].startswith("-") else words.pop()
    info = typer.Option(
        *words,
        help=help,
        metavar=metavar,
        show_default=False,
        rich_help_panel=None if common else _HEADING_OF.get(group),
        **details,
    )
    return dataclasses.field(default=default, metadata={"group": group, "info": info})


@dataclasses.dataclass(frozen=True)
class Options:
    """What the command line said. An option that it left out is None, False or empty."""

    model: str | None = option(
        "model", "-m --model NAME", "The model. Default: a pulled one that can call tools."
    )
    tools: Path | None = option(
        "tools",
        "--tools FILE",
        "Your tools: a manifest, a Python file or an MCP config. Naming it trusts it.",
        common=True,
    )
    docs: Sequence[str] = option(
        "docs", "-d --docs PATH", "Answer from this folder or file. Repeatable.", ()
    )
    files: Sequence[Path] = option(
        "session", "-f --file FILE", "Attach a document or an image. Repeatable.", (), common=True
    )
    skill: str | None = option(
        "session", "--skill NAME", "Use this skill; in a chat, for the first message.", common=True
    )
    resume: bool = option(
        "session", "-c --continue", "Go on with the last chat.", False, common=True
    )
    system: str | None = option("turn", "--system TEXT", "The system prompt.", common=True)
    host: str | None = option(
        "server", "--host URL", "The server. For the OpenAI protocol, include /v1.", common=True
    )
    yes: bool = option(
        "server",
        "-y --yes",
        "Agree to first-run downloads. It approves no tool.",
        False,
        common=True,
    )
    quiet: bool = option("trace", "-q --quiet", "Show only the answer and warnings.", False)

    temperature: float | None = option(
        "turn", "--temperature NUMBER", "Randomness; 0 gives repeatable replies."
    )
    top_p: float | None = option("turn", "--top-p NUMBER", "Nucleus sampling, from 0 to 1.")
    seed: int | None = option("turn", "--seed N", "The sampling seed.")
    num_ctx: int | None = option("turn", "--num-ctx N", "The context window, in tokens.")
    max_tokens: int | None = option("turn", "--max-tokens N", "The longest reply, in tokens.")
    keep_alive: str | None = option(
        "turn", "--keep-alive TIME", "How long Ollama keeps the model loaded, such as 30m."
    )
    think: bool | None = option("turn", "--think/--no-think", "Turn thinking on or off.")
    calling: Calling | None = option(
        "turn",
        "--calling MODE",
        "auto, native (the server's tool calls) or guided (constrained output).",
        case_sensitive=False,
    )
    max_steps: int | None = option(
        "turn", "--max-steps N", "At most N rounds of tool calls in a turn. Default: 5."
    )
    tool_choice: str | None = option(
        "turn", "--tool-choice CHOICE", "auto, none, required or a tool's name; first round only."
    )
    schema: Path | None = option("turn", "--schema FILE", "A JSON Schema for the final answer.")
    json_answer: bool = option("turn", "--json-answer", "Answer with a JSON object.", False)
    no_aid: Sequence[str] = option(
        "turn", "--no-aid NAME", "Switch off an aid for small models. Repeatable.", ()
    )
    max_cost: float | None = option("turn", "--max-cost USD", "Stop once this much is spent.")
    min_balance: float | None = option(
        "turn", "--min-balance USD", "Stop once the balance falls to this."
    )

    no_tools: bool = option("tools", "--no-tools", "Offer no tools.", False)
    with_tools: Sequence[str] = option(
        "tools", "--with NAME", "Turn on a tool that is off. Repeatable.", ()
    )
    allow: Sequence[str] = option(
        "approval", "--allow NAME", "Approve a tool's calls ahead of time. Repeatable.", ()
    )
    allow_all: bool = option("approval", "--allow-all", "Approve every call.", False)

    session: str | None = option(
        "session", "--session NAME", "Go on with a named chat, or start it."
    )
    no_save: bool = option("session", "--no-save", "Keep no record of this chat.", False)

    api: Literal["auto", "ollama", "openai"] | None = option(
        "server",
        "--api API",
        "ollama, openai, or auto: openai for a URL that ends in /v1.",
        case_sensitive=False,
    )
    profile: str | None = option("server", "--profile NAME", "A profile from the config file.")
    retries: int | None = option("server", "--retries N", "Retries after a fault. Default: 4.")
    verbose: bool = option("server", "--verbose", "Show the raw traffic, secrets hidden.", False)
    curl: bool = option("server", "--curl", "Show each request as a curl command.", False)


def shared(*groups: Group, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command these groups of options, gathered in its `options` parameter.

    Options given to a parent command count too, so they may stand before or after a subcommand.
    """
    if "turn" in groups:
        groups += ("docs",)
    fields = [
        field
        for field in dataclasses.fields(Options)
        if field.metadata["group"] in groups and field.name not in without
    ]

    def decorate(command: Command) -> Command:
        own = inspect.signature(command, eval_str=True).parameters
        context_name = next((p.name for p in own.values() if p.annotation is typer.Context), None)

        @functools.wraps(command)
        def gather(**values: Any) -> None:
            context = values[context_name] if context_name else values.pop("context")
            given = context.meta.setdefault(GIVEN, {})
            for field in fields:
                _note(given, field, values.pop(field.name))
            command(options=Options(**given), **values)

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own.values() if p.name != "options"]
        parameters += [_parameter(field) for field in fields]
        if not context_name:
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter("context", keyword, annotation=typer.Context))
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {p.name: p.annotation for p in parameters}
        return gather

    return decorate


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    kind: Any = field.type
    default = field.default
    if default == ():
        # Typer takes a repeated option only as a list.
        kind, default = list[kind.__args__[0]] | None, None
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, field.metadata["info"]],
    )


def _note(given: dict[str, Any], field: dataclasses.Field[Any], value: Any) -> None:
    if isinstance(value, list):
        given[field.name] = (*given.get(field.name, ()), *value)
    elif value is not None and value is not field.default:
        given[field.name] = value
