import subprocess
import sys

import pytest

from agent_cli.core.messages import Source
from tests.scripted import MODEL, Raw, call

TAG = call("tag_note", title="alarm", tags=["stolen"])


@pytest.fixture
def capable(talk, shop):
    def start(*replies, responder=None, **options):
        details = {"parameter_size": "32B"}
        routes = {
            "/api/show": Raw({"capabilities": ["completion", "tools"], "details": details}),
            "/api/tags": Raw({"models": [{"name": MODEL, "details": details}]}),
        }
        script = {"routes": routes, "responder": responder}
        return talk(*replies, script=script, docs=shop, calling="native", **options)

    return start


def test_the_first_search_is_made_for_it(capable):
    chat = capable("家賃は5,925ポンドです。")
    turn = chat.ask("What is the rent?")
    assert "[lease.pdf, page 2]" in chat.sent()[-1]
    assert (turn.sources, chat.shown) == ([Source("lease.pdf", 2)], turn.answer)


def test_a_source_is_never_the_models_say_so(capable):
    assert capable("See secrets.pdf, page 9.").ask("What is the rent?").sources == []


def test_it_can_search_read_and_retry_its_sql(capable):
    chat = capable(
        call("search_documents", query="保証期間"),
        call("read_document", path="../../etc/passwd"),
        call("query_tables", sql="SELECT SUM(cost) FROM jobs"),
        call("query_tables", sql="SELECT SUM(Billed) AS n FROM jobs"),
        "26 months, and 2350.5.",
    )
    turn = chat.ask("How long is the warranty, and what came in?")
    assert [result.outcome for result in turn.calls] == ["ok", "failed", "failed", "ok"]
    assert "Billed number" in turn.calls[2].text and turn.calls[3].value == [{"n": 2350.5}]
    assert turn.sources == [Source("jobs.csv"), Source("規定.txt")]
    assert len(turn.steps) == 5


def test_a_document_cannot_cause_a_call_now_or_later(capable):
    chat = capable(TAG, "It is 4417.", TAG, "Fine.")
    for question in ("What is the alarm code?", "thanks"):
        assert chat.ask(question).calls[-1].outcome == "refused"


def test_the_users_own_request_is_carried_out(capable):
    chat = capable(call("add", a=2, b=3), "It is 5.")
    assert chat.ask("What is two plus three?").answer == "It is 5."
    assert chat.ran == [("add", {"a": 2, "b": 3})]
    assert [m.role for m in chat.chat.history] == ["user", "assistant", "tool", "assistant"]


def test_a_dry_run_runs_nothing(capable):
    turn = capable(call("add", a=2, b=3)).ask("What is two plus three?", dry_run=True)
    assert (turn.status, [result.outcome for result in turn.calls]) == ("dry_run", ["planned"])


def test_another_machine_is_warned_of_once_and_first(capable, monkeypatch):
    chat = capable("£5,925", "£5,925")
    monkeypatch.setattr(type(chat.chat.backend), "is_local", False)
    for event in chat.chat.send("What is the rent?"):
        if "will be sent to" in getattr(event, "text", ""):
            break
    else:
        pytest.fail("no warning")
    assert not chat.server.chats
    chat.ask("What is the rent?")
    assert "will be sent" not in chat.notices


def test_a_chat_with_no_files_imports_no_reader():
    code = "import sys, agent_cli.chat; print([m for m in sys.modules if '.documents' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
