import json
import shlex
import stat
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from agent_cli.backends import limiter
from agent_cli.backends.base import Request
from agent_cli.core import log
from agent_cli.core.errors import LimitError, ServerError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.core.settings import Prices
from tests.scripted import MODEL, Fail, Raw, Say, ScriptedServer

KEY = "sk-test/0123456789abcdef"
PRICES = Prices(0.15, 0.50)


def test_cost_adds_up_to_the_limit_and_then_nothing_is_sent(dial, api):
    script = {"responder": Say("ok", tokens=(1200, 150))}
    line = dial(api, script=script, prices=PRICES, max_cost=0.00051)
    assert [line.ask().step.cost_usd for _ in range(2)] == [0.000255, 0.000255]
    with pytest.raises(LimitError, match="--max-cost"):
        line.ask()
    assert len(line.server.chats) == 2


def test_the_cost_limit_holds_where_no_usage_is_reported(dial):
    line = dial("ollama", Say("ok", tokens=(None, None)), prices=PRICES, max_cost=1e-6)
    assert line.ask().step.cost_usd is None
    with pytest.raises(LimitError):
        line.ask()


def test_the_balance_is_shown_warned_of_once_and_held(dial, api):
    balances = ["9.50", "oops", "2.50", "1.99"]
    line = dial(api, *(Say("ok", headers={"X-Balance-USD": b}) for b in balances), min_balance=2)
    assert [line.ask().step.balance_usd for _ in balances] == [9.5, None, 2.5, 1.99]
    warnings = [event.text for event in line.events if isinstance(event, Notice)]
    assert warnings == ["The balance is low: $2.50 left."]
    with pytest.raises(LimitError, match=r"\$1.99 left"):
        line.ask()


def test_every_request_id_is_logged_privately(dial, api):
    dial(api, Fail(503), "ok").ask(Message("user", "my question"))
    text = log.log_path().read_text()
    entries = [json.loads(line) for line in text.splitlines()]
    assert [(e["request_id"], e["status"]) for e in entries] == [("req-1", 503), ("req-2", 200)]
    assert "my question" not in text
    assert stat.S_IMODE(log.log_path().stat().st_mode) == 0o600


def test_the_log_can_be_off_full_or_unwritable(dial, home, monkeypatch):
    dial("ollama", "ok", show={"log": False}).ask()
    assert list(home.iterdir()) == []
    monkeypatch.setattr(log, "MAX_BYTES", 1)
    log.record("one"), log.record("two")
    assert '"one"' in log.log_path("requests.log.1").read_text()
    monkeypatch.setenv("AGENT_HOME", str(log.log_path()))
    assert dial("ollama", "ok").ask().message.content == "ok"


def test_a_key_is_sent_and_never_shown_even_when_echoed(dial, api, capsys):
    echo = {"X-Request-Id": KEY, "X-Echo": KEY}
    line = dial(
        api,
        Say(f"your key is {KEY}", headers=echo),
        Raw(json.dumps({"error": f"bad key {KEY}"}).replace("/", "\\/"), 401, echo),
        api_key=KEY,
        headers={"x-team-token": "team-secret"},
        show={"verbose": True, "curl": True},
    )
    reply = line.ask()
    with pytest.raises(ServerError) as raised:
        line.ask()
    headers = line.server.requests[0].headers
    assert (headers["authorization"], headers["x-team-token"]) == (f"Bearer {KEY}", "team-secret")
    shown = capsys.readouterr().err
    assert "> POST " in shown and "< 401" in shown and "your key is [hidden]" in shown
    everything = f"{shown}{reply}{line.events}{raised.value}{log.log_path().read_text()}"
    assert "0123456789abcdef" not in everything and "team-secret" not in everything


def test_a_dummy_key_does_not_alter_an_answer(dial, api):
    assert dial(api, "Use ollama.", api_key="ollama").ask().message.content == "Use ollama."


def test_the_curl_command_holds_the_same_body(dial, api, capsys):
    line = dial(api, "ok", api_key=KEY, show={"curl": True})
    line.ask(Message("user", "it's $(東京) \x1b\x9b"))
    words = shlex.split(capsys.readouterr().err)
    assert json.loads(words[-1]) == line.server.chats[0]
    assert "authorization: Bearer $AGENT_API_KEY" in words


def test_a_redirect_is_not_followed(dial, api):
    with ScriptedServer("stolen") as other:
        line = dial(api, Raw("", 307, {"Location": f"{other.url}/api/chat"}), api_key=KEY)
        with pytest.raises(ServerError, match=f"redirects.*{other.url}"):
            line.ask()
    assert other.requests == []


def test_open_streams_and_retries_count_against_concurrency(dial, api):
    script = {"responder": Say("abc", piece=1, gap=0.005)}
    line = dial(api, Fail(429), Say(end="drop"), script=script, concurrency=2)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: line.ask(), range(12)))
    assert {reply.message.content for reply in replies} == {"abc"}
    assert line.server.most_open_chats <= 2


def test_closing_a_stream_frees_its_slot(dial, api):
    line = dial(api, Say("half", end="stall"), "next", concurrency=1)
    stream = line.backend.chat(Request(MODEL, [Message("user", "hi")]))
    next(stream)
    stream.close()
    assert line.ask().message.content == "next"


def test_probes_and_retries_are_spaced_by_the_rate(dial, api, monkeypatch, waits):
    monkeypatch.setattr(limiter, "time", SimpleNamespace(monotonic=lambda: sum(waits)))
    line = dial(api, Fail(503, headers={"Retry-After": "1"}), "ok", rpm=30)
    line.backend.describe(MODEL), line.ask()
    probes = len(line.paths) - 2
    assert probes and waits == pytest.approx([0, *[2.04] * probes, 1, 1.04])
