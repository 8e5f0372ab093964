import email.utils
import threading
import time

import httpx
import pytest

from agent_cli.backends import draft
from agent_cli.backends.base import Request, ToolSpec
from agent_cli.backends.connect import connect
from agent_cli.backends.http import make_client, proxy_for
from agent_cli.core import errors
from agent_cli.core.events import Retrying
from agent_cli.core.settings import Server
from tests.scripted import MODEL, Fail, Raw, Say

TOOLS = [ToolSpec("now", "The time.", {})]
PAGE = "<!DOCTYPE html><html><title>Sign in</title></html>"
TRANSIENT = [
    Fail(429),
    Fail(503),
    Raw(PAGE, 502),
    Say("half", end="eof"),
    Say("half", end="drop"),
    Say("half", error="overloaded"),
    Fail(500, "model runner has unexpectedly stopped"),
]


@pytest.mark.parametrize("fault", TRANSIENT)
def test_what_may_pass_is_retried(dial, api, fault, waits):
    line = dial(api, fault, "whole")
    reply = line.ask()
    assert reply.message.content == "whole"
    assert (reply.step.request_id, reply.step.failed_request_ids) == ("req-2", ("req-1",))
    assert [event.seconds for event in line.events if isinstance(event, Retrying)] == waits
    assert len(waits) == 1


def test_back_off_grows_and_ends(dial, api, waits):
    line = dial(api, script={"responder": Say("half", end="eof")}, retries=9)
    with pytest.raises(
        errors.IncompleteReplyError,
        match=r"ended early.*Tried 10 times, before as req-1, .*req-9\..*request req-10",
    ):
        line.ask()
    assert waits[0] <= 0.5 and waits[:6] == sorted(waits[:6]) and 20 < max(waits) <= 30


def test_retry_after_is_honoured_in_both_forms(dial, api, waits):
    date = email.utils.formatdate(time.time() + 200, usegmt=True)
    replies = [Fail(429, headers={"Retry-After": value}) for value in ("7", date, "soon", "nan")]
    dial(api, *replies, "ok").ask()
    assert waits[0] == 7 and 100 < waits[1] <= 200 and 0 < waits[2] <= 2 and 0 < waits[3] <= 4


FINAL = [
    (Fail(401), errors.ServerError, "API key.*AGENT_API_KEY"),
    (Fail(402), errors.ServerError, "no credit.*Add credit"),
    (Fail(429, "You exceeded your current quota"), errors.ServerError, "no credit"),
    (Fail(429, headers={"Retry-After": 86400}), errors.ServerError, "86400 s, which is too long"),
    (Fail(500, "model requires more system memory"), errors.ServerError, "out of memory.*smaller"),
    (Fail(500, 'option "num_ctx" must be of type integer'), errors.ServerError, "must be of type"),
    (Fail(400, "the input length exceeds the context length"), errors.ContextOverflowError, "ctx"),
    (Fail(400, "x does not support tools"), errors.ToolsUnsupportedError, "--calling guided"),
    (Fail(500, "error parsing tool call: raw='out of memory'"), errors.MalformedCallError, "parse"),
    (Say(error="EOF"), errors.MalformedCallError, "could not parse"),
    (Say("a" * 40, piece=1, end="eof"), errors.LoopingReplyError, "kept repeating"),
    (Raw(PAGE), errors.ServerError, 'HTML page.*"Sign in".*proxy'),
    (Raw(PAGE, 403), errors.ServerError, "HTML page"),
    (Raw("", 403), errors.ServerError, "refused access"),
    (Raw("404 page not found", 404), errors.ServerError, "--api"),
    (Raw("hello there"), errors.ServerError, "format"),
    (Raw({"error": "bare \x1b[2J"}, 400), errors.ServerError, r"bare \\u001b"),
]


@pytest.mark.parametrize(("fault", "kind", "words"), FINAL)
def test_what_cannot_pass_is_explained_at_once(dial, api, fault, kind, words):
    line = dial(api, fault, "never")
    with pytest.raises(errors.ServerError, match=words) as raised:
        line.ask(tools=TOOLS)
    assert type(raised.value) is kind
    assert raised.value.request_id == "req-1" and "req-1" in str(raised.value)
    assert len(line.server.chats) == 1


@pytest.mark.parametrize(
    "error",
    [
        {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 2048},
        {"message": "This model's maximum context length is 2048 tokens. You asked for 9000."},
    ],
)
def test_an_overflow_gives_the_window(dial, error):
    with pytest.raises(errors.ContextOverflowError) as raised:
        dial("openai", Raw({"error": error}, 400)).ask()
    assert raised.value.window == 2048


def test_a_mistyped_model_gets_a_suggestion_even_with_one_slot(dial, api):
    with pytest.raises(errors.UnknownModelError, match=f"Did you mean {MODEL}"):
        dial(api, concurrency=1).ask(model="scriptd")


def test_a_stall_is_reported(dial, api):
    with pytest.raises(errors.IncompleteReplyError, match=r"stalled.*stall_timeout"):
        dial(api, Say("half", end="stall"), stall_timeout=0.05).ask()


def test_silence_before_the_first_token_has_its_own_limit(dial, api):
    never = threading.Event()
    for silence in (Say(wait=never), Say(end="stall")):
        with pytest.raises(errors.IncompleteReplyError, match="first_token_timeout"):
            dial(api, silence, first_token_timeout=0.05).ask()
    never.set()


def test_a_slow_start_is_no_stall(dial, api):
    assert dial(api, Say(calls=[], wait=0.1), stall_timeout=0.01).ask().message.content == ""


def test_a_reply_is_bounded(dial, api, monkeypatch):
    monkeypatch.setattr(draft, "MAX_REPLY_CHARACTERS", 100)
    with pytest.raises(errors.ServerError, match="too large"):
        dial(api, Say("abc" * 100, piece=10)).ask()


def test_a_server_that_was_never_up_is_not_waited_for(api, closed_host, waits):
    backend = connect(Server(f"http://{closed_host}", api))
    with pytest.raises(errors.UnreachableError, match=closed_host):
        list(backend.chat(Request(MODEL, [])))
    with pytest.raises(errors.UnreachableError):
        backend.describe(MODEL)
    assert waits == []


def test_a_server_that_restarts_is_waited_for(httpx_mock, waits):
    httpx_mock.add_response(json={"version": "1"})
    httpx_mock.add_exception(httpx.ConnectError("refused"))
    httpx_mock.add_response(json={"message": {"content": "back"}, "done": True})
    backend = connect(Server())
    backend.version()
    assert list(backend.chat(Request(MODEL, [])))[-1].text == "back"
    assert len(waits) == 1


@pytest.mark.parametrize("proxy", ["socks5h://{}", "socks4://{}", "http://[bad", "{}"])
def test_loopback_ignores_every_proxy_variable(dial, monkeypatch, closed_host, proxy):
    for name in ("HTTP_PROXY", "ALL_PROXY", "NO_PROXY"):
        monkeypatch.setenv(name, proxy.format(closed_host))
    assert dial("ollama", "direct").ask().message.content == "direct"


def test_other_hosts_use_the_proxy_unless_listed(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", "inside.invalid")
    assert proxy_for("https://models.invalid/v1") == "http://proxy.invalid:3128"
    assert proxy_for("https://a.inside.invalid:8443") is None


def test_a_bad_proxy_variable_is_named_and_not_bypassed(monkeypatch, httpx_mock):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:secret@proxy.invalid")
    with pytest.raises(errors.UnreachableError, match="ALL_PROXY is not") as raised:
        connect(Server("http://models.invalid")).models()
    assert "secret" not in str(raised.value)
    assert httpx_mock.get_requests() == []


def test_certificates_load_for_https_only(monkeypatch, httpx_mock, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    httpx_mock.add_response(status_code=302, headers={"Location": "https://site.invalid"})
    client = make_client("http://site.invalid", follow_redirects=True)
    with pytest.raises(httpx.ConnectError, match="certificates"):
        client.get("/")


def test_arguments_at_any_depth_are_read_or_blamed_on_the_call(dial):
    line, outcomes = dial("ollama"), set()
    for depth in (*range(900, 1000, 3), 200_000):
        call = '{"function": {"name": "now", "arguments": {"a": ' + "[" * depth + "]" * depth
        line.server.add(Raw('{"done": true, "message": {"tool_calls": [' + call + "}}}]}}"))
        try:
            outcomes.add(line.ask().message.tool_calls[0].name)
        except errors.MalformedCallError:
            outcomes.add("malformed")
    assert outcomes == {"now", "malformed"}
