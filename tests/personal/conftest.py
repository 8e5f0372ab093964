from pathlib import Path

import pytest

from agent_cli.tools.loading import forget_user_code
from tests.chatting import chat_opener
from tests.scripted import MODEL, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer(responder="Fine.") as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def write(tmp_path, tmp_path_factory, monkeypatch):
    """Writes a file, in the project or under `~`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))

    def write_file(name, text):
        file = Path(name).expanduser().absolute()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    yield write_file
    forget_user_code()


@pytest.fixture
def skill(write):
    def write_skill(name, description="For tests.", body="Body.", under="~", more=""):
        text = f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"
        return write(f"{under}/.agents/skills/{name}/SKILL.md", text)

    return write_skill


@pytest.fixture
def begin(server, capsys):
    """Opens a chat, and returns a function from typed lines to all that has been printed since."""

    with chat_opener(server, capsys, model=MODEL) as open_one:
        yield open_one


@pytest.fixture
def sent(server):
    """The text of the last request's messages that have this role."""
    return lambda role: "\n".join(
        each["content"] for each in server.chats[-1]["messages"] if each["role"] == role
    )
