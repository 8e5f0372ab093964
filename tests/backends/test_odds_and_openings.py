"""Log-probabilities, the less common sampling options, and replies that we begin."""

import json

import pytest

from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.core.settings import Sampling
from tests.scripted import MODEL, Raw

TOP = [{"token": "yes", "logprob": -0.1}, {"token": "no", "logprob": -2.4}, {"logprob": None}]
TOKENS = [{"token": "yes", "logprob": -0.1, "top_logprobs": TOP}]
RATED = {
    "ollama": {"message": {"content": "yes"}, "logprobs": TOKENS, "done": True},
    "openai": {"choices": [{"message": {"content": "yes"}, "logprobs": {"content": TOKENS}}]},
}


def on(dial, owner, *replies):
    listing = Raw({"data": [{"id": MODEL, "owned_by": owner}]})
    line = dial("openai", *replies, script={"routes": {"/v1/models": listing}})
    line.backend.describe(MODEL)
    return line


def test_odds_are_asked_for_and_read(dial, api):
    line = dial(api, Raw(RATED[api]), "plain")
    assert line.ask(rates_choices=True).odds == [{"yes": -0.1, "no": -2.4}]
    assert not line.ask().odds
    assert [body.get("top_logprobs") for body in line.server.chats] == [10, None]


@pytest.mark.parametrize(("words", "status"), [("Logprobs are not allowed", 403), ("Bad", 400)])
def test_a_server_that_refuses_odds_is_asked_without_them(dial, api, words, status):
    def rule(body):
        return Raw({"error": words}, status) if "logprobs" in json.dumps(body) else "yes"

    line = dial(api, script={"responder": rule})
    assert [line.ask(rates_choices=True).message.content for _ in "12"] == ["yes", "yes"]
    assert len(line.server.chats) == 3
    assert not any(isinstance(event, Notice) for event in line.events)


def test_the_users_penalty_holds_while_the_model_copies(dial):
    line = dial("ollama", "ok")
    line.ask(sampling=Sampling(top_k=20, min_p=0.05, repeat_penalty=1.2), copies=True)
    options = line.server.chats[0]["options"]
    assert (options["top_k"], options["min_p"], options["repeat_penalty"]) == (20, 0.05, 1.2)


@pytest.mark.parametrize(
    ("owner", "sent"),
    [
        ("llamacpp", {"top_k": 20, "repeat_penalty": 1.2}),
        ("vllm", {"top_k": 20, "repetition_penalty": 1.2}),
        ("openai", {}),
    ],
)
def test_extra_sampling_goes_only_where_it_is_taken(dial, owner, sent):
    line = on(dial, owner, "ok")
    line.ask(sampling=Sampling(top_k=20, repeat_penalty=1.2))
    body = line.server.chats[0]
    assert {name: body[name] for name in body if name.endswith(("_k", "_penalty"))} == sent


@pytest.mark.parametrize("owner", ["vllm", "llamacpp"])
def test_a_reply_goes_on_from_its_opening(dial, owner):
    line = on(dial, owner, " 4")
    assert line.backend.describe(MODEL).continues
    assert line.ask(Message("user", "2+2?"), Message("assistant", "It is")).message.content == " 4"
    body = line.server.chats[0]
    assert body["chat_template_kwargs"] == {"enable_thinking": False}
    assert body.get("continue_final_message", False) == (owner == "vllm")


@pytest.mark.parametrize("owner", ["llamacpp", "vllm"])
def test_a_label_is_asked_for_with_thinking_off(dial, owner):
    line = on(dial, owner, "{}", "ok")
    line.ask(schema={"type": "object"})
    line.ask()
    sent = [body.get("chat_template_kwargs") for body in line.server.chats]
    assert sent == [{"enable_thinking": False}, None]
