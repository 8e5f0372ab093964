"""From options to a ready chat: configuration, tools, server, model and session."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from agent_cli.aids.promises import Promises
from agent_cli.backends.base import Backend
from agent_cli.backends.connect import connect
from agent_cli.chat import Chat
from agent_cli.cli.options import Options
from agent_cli.cli.output import say
from agent_cli.cli.project import Project
from agent_cli.cli.setup_questions import make_dialogue, offer_embedding_model
from agent_cli.config import Config, Flags, resolve
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.labels import label
from agent_cli.core.settings import Server
from agent_cli.engine.choice import can_call_tools, default_model, named_model
from agent_cli.engine.locate import ensure_server
from agent_cli.personal import undo
from agent_cli.sessions.recorder import Recorder
from agent_cli.sessions.records import Setup
from agent_cli.tools.lookup import default_manifest, find_manifest
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.toolbox import Toolbox
from agent_cli.tools.waiting import Person
from agent_cli.turn.aid import Aid
from agent_cli.ui.compose import named_skill
from agent_cli.ui.questions import approve, can_ask

OWN_AIDS: tuple[type[Aid], ...] = (Promises,)


def warn(text: str) -> None:
    say(text, "warning")


@contextmanager
def open_chat(options: Options, project: Project | None = None) -> Iterator[tuple[Chat, Recorder]]:
    """The user's own mistakes come to light first, before anything is downloaded."""
    recorder = Recorder.open(
        name=options.session, latest=options.resume, save=not options.no_save, warn=warn
    )
    with ExitStack() as resources:
        resources.callback(recorder.close)
        setup = recorder.setup if recorder.resumed else None
        config = configure(options, setup)
        project = project or Project(tools=not options.no_tools, personal=True)
        toolbox = open_toolbox(options, setup, project, attended=True)
        runner = make_runner(toolbox, options)
        # The chat may have another toolbox by the time that it ends.
        resources.callback(lambda: runner.toolbox.close())
        skills = project.own_setup.skills
        if options.skill:
            named_skill(skills, options.skill)
        backend = resources.enter_context(closing(open_backend(options, config.server)))
        model = choose_model(backend, config.settings.model, options)
        settings = project.personalise(replace(config.settings, model=model), backend)
        if settings.docs and "embeddings" not in settings.aids_off:
            offer_embedding_model(backend)
        manifest = runner.toolbox.manifest
        was_named = setup and setup.manifest == str(manifest) and not setup.manifest_found
        recorder.update(
            model=model,
            system=settings.system,
            profile=config.profile,
            docs=list(settings.docs),
            manifest=None if manifest in (None, default_manifest()) else str(manifest),
            manifest_found=not (options.tools or was_named),
            no_tools=manifest is None,
            switches=dict(runner.toolbox.switched),
        )
        chat = Chat(backend, runner, settings, history=recorder.history, on_message=recorder.add)
        chat.summary = recorder.summary
        chat.more_aids += [aid for aid in OWN_AIDS if aid.name not in settings.aids_off]
        journal = undo.Journal(lambda: (recorder.name, _last_turn(recorder)), save=recorder.saving)
        resources.callback(undo.journal.set, undo.journal.get())
        undo.journal.set(journal)
        yield chat, recorder


def configure(options: Options, setup: Setup | None = None, **more_flags: Any) -> Config:
    """`setup` is that of a resumed chat. `more_flags` are a command's own fields of `Flags`."""
    given: dict[str, Any] = {f.name: getattr(options, f.name, None) for f in fields(Flags)}
    given.update(answer_schema=_answer_schema(options), aids_off=_aids_off(options), **more_flags)
    resumed = None
    if setup:
        resumed = Flags(
            model=setup.model or None, system=setup.system, profile=setup.profile, docs=setup.docs
        )
    config = resolve(Flags(**given), resumed=resumed)
    for warning in config.warnings:
        warn(warning)
    if setup and setup.docs == [] and not (options.docs or options.profile):
        # A chat that was left with no files does not get those of the config file back.
        return replace(config, settings=replace(config.settings, docs=()))
    return config


def open_backend(options: Options, server: Server) -> Backend:
    """Starts Ollama, or offers to install it, unless the user named a host."""
    server = ensure_server(server, make_dialogue(yes=options.yes))
    return connect(server, verbose=options.verbose, curl=options.curl, log=not options.no_save)


def choose_model(backend: Backend, wanted: str, options: Options) -> str:
    if wanted:
        return named_model(backend, wanted)
    if model := default_model(backend):
        name, is_able = model.name, can_call_tools(model)
    else:
        from agent_cli.engine.download import get_first_model

        name, is_able = get_first_model(backend, make_dialogue(yes=options.yes)), False
    if not options.quiet:
        say(label("chose able model" if is_able else "chose model", name=name))
    return name


def open_toolbox(
    options: Options,
    setup: Setup | None = None,
    project: Project | None = None,
    *,
    attended: bool = False,
) -> Toolbox:
    toolbox = load_toolbox(options, setup, project, attended=attended)
    for warning in toolbox.warnings:
        warn(warning)
    return toolbox


def load_toolbox(
    options: Options,
    setup: Setup | None = None,
    project: Project | None = None,
    *,
    attended: bool = False,
) -> Toolbox:
    """`setup` is that of a resumed chat, and counts unless the options name a manifest.

    `attended`: whoever is at the terminal made the request, so an MCP server may ask them things.
    """
    if options.tools and options.no_tools:
        raise ConfigError("--tools and --no-tools contradict each other. Give one of them.")
    if setup is None or options.tools or options.no_tools:
        setup = Setup(no_tools=options.no_tools)
    toolbox = Toolbox()
    if not setup.no_tools:
        project = project or Project()
        manifest = _manifest(options, setup, project)
        person = _person() if attended and can_ask() else None
        toolbox = load_manifest(manifest, project.mcp_config(manifest), person)
    with ExitStack() as on_failure:
        on_failure.callback(toolbox.close)
        for name, on in setup.switches.items():
            if name in toolbox or name in toolbox.spare:
                toolbox.switch(name, on=on)
        for name in options.with_tools:
            toolbox.switch(name, on=True)
        on_failure.pop_all()
    return toolbox


def make_runner(toolbox: Toolbox, options: Options) -> Runner:
    for name in options.allow:
        if name not in toolbox.enabled:
            warn(f"--allow {name}: no tool of that name is on. `agent tools` lists them.")
    approver = approve if can_ask() else None
    return Runner(toolbox, approver=approver, allow=options.allow, allow_all=options.allow_all)


def _person() -> Person:
    from agent_cli.ui.forms import at_the_terminal

    return at_the_terminal()


def _last_turn(recorder: Recorder) -> int:
    return max((entry.turn for entry in recorder.entries[-1:]), default=0)


def _manifest(options: Options, setup: Setup, project: Project) -> Path:
    return find_manifest(
        options.tools,
        resumed=Path(setup.manifest) if setup.manifest else None,
        resumed_was_found=setup.manifest_found,
        gate=project.gate,
        warn=warn,
    )


def _answer_schema(options: Options) -> dict[str, Any] | None:
    if options.schema is None:
        return {"type": "object"} if options.json_answer else None
    from jsonschema import Draft202012Validator, SchemaError, validators

    try:
        schema = json.loads(read_text(options.schema))
        if not isinstance(schema, dict):
            raise ConfigError(
                f'{options.schema} must hold an object, such as {{"type": "object"}}.'
            )
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except json.JSONDecodeError as error:
        raise ConfigError(f"{options.schema} is not valid JSON: {error}.") from error
    except SchemaError as error:
        raise ConfigError(
            f"{options.schema} is not a valid JSON Schema: at {error.json_path}, {error.message}."
        ) from error
    return schema


def _aids_off(options: Options) -> frozenset[str] | None:
    if not options.no_aid:
        return None
    from agent_cli.aids.names import AIDS

    names = frozenset(name.strip().lower() for name in options.no_aid)
    known = dict.fromkeys([*AIDS, *(aid.name for aid in OWN_AIDS)])
    if unknown := sorted(names - known.keys()):
        raise ConfigError(f"There is no aid named {unknown[0]}. The aids are: {', '.join(known)}.")
    return names
