"""Commands about the chat as a whole, and about saved ones."""

import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.core.labels import label
from agent_cli.engine.choice import named_model
from agent_cli.sessions import export as documents
from agent_cli.sessions.store import Store
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.saved_chats import print_sessions, print_turn
from agent_cli.ui.say import say

LISTED = 15
COMPLETED = 200


def sessions(state: State, text: str) -> None:
    found = state.recorder.store.recent(LISTED, containing=text)
    if not found:
        say(label("no chat holds", text=text) if text else label("no chats"))
        return
    print_sessions(found)
    say(label("resume hint"))


def saved_names(state: State) -> list[str]:
    """Completion runs in a thread of its own, which may not use the chat's connection."""
    with closing(Store(state.recorder.store.path)) as store:
        return [each.name for each in store.recent(COMPLETED)]


def resume(state: State, name: str) -> None:
    recorder, chat = state.recorder, state.chat
    others = (each for each in recorder.store.recent(2) if each.name != recorder.name)
    session = recorder.store.get(name) if name else next(others, None)
    if session is None:
        raise ConfigError(label("no other chat"))
    setup, toolbox = state.restore(session.setup)
    try:
        model = _model_or_current(state, setup.model)
        recorder.resume(session)
    except BaseException:
        toolbox.close()
        raise
    chat.reset(recorder.history)
    chat.summary = recorder.summary
    chat.runner.forget_approvals()
    old = chat.runner.toolbox
    recorder.update(**asdict(setup))
    state.use_tools(toolbox)
    state.change(model=model, system=setup.system, docs=tuple(setup.docs or ()))
    old.close()
    recall(state)


def recall(state: State) -> None:
    """Remind the user where a resumed chat left off."""
    turns = label("n turns", n=sum(message.role == "user" for message in state.chat.history))
    say(label("resumed", name=state.recorder.name, turns=turns, model=state.chat.settings.model))
    print_turn(state.recorder.last_entries, brief=True)


def clear(state: State, _: str) -> None:
    recorder = state.recorder
    way_back = label("way back", name=recorder.name) if recorder.is_saved else ""
    state.chat.reset()
    state.chat.runner.forget_approvals()
    recorder.start()
    state.files = ()
    state.warmer.request()
    say(label("cleared", way_back=way_back))


def export(state: State, name: str) -> None:
    if not state.chat.history:
        raise ConfigError(label("nothing to export"))
    session = state.recorder.session
    stem = "".join(letter if letter.isalnum() else "-" for letter in session.name)
    suffix = {"": "md", "md": "md", "markdown": "md", "json": "json"}.get(name.lower())
    # Path.expanduser raises for a user who does not exist.
    named = os.path.expanduser(name.strip("\"'"))  # noqa: PTH111
    path = Path(f"chat-{stem}.{suffix}" if suffix else named)
    document = documents.export(session, state.recorder.entries, documents.format_for(path))
    documents.write_new(path, document)
    say(label("exported", path=path))


def leave(state: State, _: str) -> None:
    state.running = False


def _model_or_current(state: State, model: str) -> str:
    current = state.chat.settings.model
    try:
        return named_model(state.chat.backend, model or current)
    except ServerError as error:
        say(label("model kept", error=error, model=current), "warning")
        return current
