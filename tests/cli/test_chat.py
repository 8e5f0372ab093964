"""The exit code of a piped chat."""

import pytest
import typer

from agent_cli.chat import Chat
from agent_cli.cli.chat import run
from agent_cli.cli.options import Options
from tests.scripted import MODEL, ScriptedServer


@pytest.mark.parametrize(("lines", "code"), [(b"Refund\n", 4), (b"Refund\n120\n", 0)])
def test_it_ends_on_a_question(monkeypatch, tmp_path, capsys, lines, code):
    send = Chat.send

    def ask_back(chat, prompt, **options):
        yield from send(chat, prompt, **options)
        if prompt == "Refund":
            chat.last_turn.status = "needs_input"

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Chat, "send", ask_back)
    monkeypatch.setattr("gc.freeze", lambda: None)
    (tmp_path / "lines").write_bytes(lines)
    with ScriptedServer(responder="How much?") as server, (tmp_path / "lines").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        with pytest.raises(typer.Exit) as ended:
            run(Options(host=server.url, model=MODEL, no_tools=True))
    assert ended.value.exit_code == code and "How much?" in capsys.readouterr().out
