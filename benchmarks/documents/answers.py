"""Questions about a folder, end to end, with the default tools on. Each gets a new chat.

python -m benchmarks.documents.answers FOLDER QUESTIONS.jsonl -m MODEL

A question has `answer` and `never` (regular expressions) and `source`. `after` lists questions to
ask first. `tool` names the call that a dry run must plan, or is null for small talk. `call`
names the one of the kennels' tools that must run, once and approved, with each of `arguments`.
"""

import argparse
import json
import re
import time
import unicodedata
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from agent_cli.aids.files import phrases
from agent_cli.backends.connect import connect
from agent_cli.builtin.database import describe_database, query_database
from agent_cli.chat import Chat
from agent_cli.core.errors import AgentError
from agent_cli.core.question import read_question
from agent_cli.core.settings import Sampling, Server, Settings
from agent_cli.tools.lookup import default_manifest
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from benchmarks.documents import kennels


def parser():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("-m", "--model", required=True)
    arguments.add_argument("--host", default=Server().host)
    arguments.add_argument("--part", default=":", help="a slice of the questions, such as 0:12")
    return arguments


def part_of(questions, part):
    return questions[slice(*(int(end) if end else None for end in part.split(":")))]


@contextmanager
def chats(options, folder, database=None, tools=()):
    """Gives a function that makes a new chat. `database` is put behind the SQLite tools."""
    docs = (str(folder),) if folder else ()
    settings = Settings(options.model, sampling=Sampling(temperature=0), docs=docs)
    for function in (describe_database, query_database) if database else ():
        tools = [*tools, Tool.from_function(function, settings={"database": database})]
    with (
        closing(connect(Server(options.host))) as backend,
        closing(load_manifest(default_manifest())) as default,
        closing(Toolbox([*default.enabled.values(), *tools])) as toolbox,
    ):
        yield lambda: Chat(backend, Runner(toolbox, allow_all=bool(tools)), settings)


def ask(chat, question, *, dry_run=False):
    try:
        list(chat.send(question, dry_run=dry_run))
    except AgentError as error:
        print(f"error: {error}")
    return chat.last_turn


def passes(question, turn):
    words = (
        phrases.JAPANESE
        if read_question(question["question"]).language == "ja"
        else phrases.ENGLISH
    )
    if "call" in question:
        made = [r.call for r in turn.calls if r.call.name in {f.__name__ for f in kennels.TOOLS}]
        given = json.dumps([call.arguments for call in made], ensure_ascii=False)
        holds = all(
            re.search(rf"(?i)(?<!\d){value}(?!\d)", given) for value in question["arguments"]
        )
        return holds and [call.name for call in made] == [question["call"]]
    if "tool" in question:
        called = [result.call.name for result in turn.calls]
        untouched = not turn.sources and turn.answer != words.not_found and not turn.error
        return untouched and called == [question["tool"]] * bool(question["tool"])
    # A hedge is no answer, and a computed figure must stand first, ahead of how it was got.
    if question["source"] and turn.answer.startswith(words.closest):
        return False
    is_computed = any(result.call.name == "query_tables" for result in turn.calls)
    text = turn.answer.split("\n\n")[0] if is_computed else turn.answer
    text = unicodedata.normalize("NFKC", text)
    return (
        all(re.search(pattern, text, re.IGNORECASE) for pattern in question["answer"])
        and not any(
            re.search(pattern, text, re.IGNORECASE) for pattern in question.get("never", ())
        )
        and question["source"] in [None, *(source.path for source in turn.sources)]
    )


def main():
    arguments = parser()
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("questions", type=Path)
    options = arguments.parse_args()
    questions = map(json.loads, options.questions.read_text(encoding="utf-8").splitlines())
    passed, asked, started = Counter(), Counter(), time.monotonic()
    for question in part_of(list(questions), options.part):
        tools = [*map(Tool.from_function, kennels.TOOLS)] if "call" in question else []
        with chats(options, options.folder.absolute(), tools=tools) as new_chat:
            chat = new_chat()
            for earlier in question.get("after", ()):
                ask(chat, earlier)
            turn = ask(chat, question["question"], dry_run="tool" in question)
            kind, right = question["id"].partition("-")[0], passes(question, turn)
            asked[kind] += 1
            passed[kind] += right
            print(
                "pass" if right else "FAIL",
                question["id"],
                len(turn.steps),
                repr(turn.answer[:200]),
                flush=True,
            )
    kinds = ", ".join(f"{kind} {passed[kind]}/{count}" for kind, count in asked.items())
    seconds = (time.monotonic() - started) / asked.total()
    print(f"{options.model}: {passed.total()}/{asked.total()} ({kinds}), {seconds:.1f} s each")


if __name__ == "__main__":
    main()
