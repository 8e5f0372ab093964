"""What Tab offers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from agent_cli.core.errors import AgentError
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.repl.commands import BY_NAME, COMMANDS, saved

_MENTION = re.compile(r"(?<![A-Za-z0-9_.+-])[@＠]((?:\\ |[^\s@])*)$")
_DOCS_PATH = re.compile(r"\s*/docs +(?:add +|(?=[.~/]))(.*)$", re.IGNORECASE)


class ChatCompleter(Completer):
    def __init__(self, state: State) -> None:
        self._state = state

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterable[Completion]:
        if mention := _MENTION.search(document.current_line_before_cursor):
            return [*self._resources(mention[1]), *_paths(mention[1], complete_event)]
        if docs := _DOCS_PATH.match(document.text_before_cursor):
            return _paths(docs[1], complete_event)
        try:
            return list(self._command_words(document.text_before_cursor))
        except AgentError:
            # The command itself will say what is wrong with the server or the store.
            return []

    def _resources(self, typed: str) -> Iterator[Completion]:
        for name, server in self._state.chat.runner.toolbox.servers.items():
            if typed and name.startswith(typed.partition(":")[0]):
                for uri, about in server.resources.items():
                    if (word := f"{name}:{uri.partition('{')[0]}").startswith(typed):
                        yield Completion(word, -len(typed), display=uri, display_meta=about)

    def _command_words(self, typed: str) -> Iterator[Completion]:
        *before, partial = re.split(r"\s+", typed.lstrip())
        *words, start = (unicodedata.normalize("NFKC", w).lower() for w in (*before, partial))
        if not words and start.startswith("/"):
            for each in (*COMMANDS, *saved(self._state)):
                if each.name.startswith(start[1:]):
                    yield Completion(f"/{each.name}", -len(partial), display_meta=each.summary)
        elif words and words[0].startswith("/") and (command := BY_NAME.get(words[0][1:])):
            for choice in command.choices(self._state, words[1:]):
                if choice.lower().startswith(start):
                    yield Completion(choice, -len(partial))


def _paths(typed: str, event: CompleteEvent) -> Iterator[Completion]:
    path = typed.replace("\\ ", " ")
    wants_hidden = path.rpartition("/")[2].startswith(".")
    for found in PathCompleter(expanduser=True).get_completions(Document(path), event):
        if wants_hidden or not found.display_text.startswith("."):
            slash = "/" if found.display_text.endswith("/") else ""
            yield Completion(found.text.replace(" ", "\\ ") + slash, display=found.display)
