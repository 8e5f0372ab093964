"""Each scripted server here enforces a rule of a real one."""

import json
from itertools import pairwise

import pytest

from agent_cli.backends.base import ToolSpec
from agent_cli.core.errors import ContextOverflowError, ServerError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.settings import Sampling
from agent_cli.sessions.records import message_from_json, message_to_json
from tests.scripted import MODEL, Raw, Say, ScriptedServer

CALL = ToolCall("add", {"a": 1})
ROUND = [
    Message("user", "1+1?"),
    Message("assistant", "Let me see.", tool_calls=(CALL,)),
    Message("tool", "2", tool_call_id=CALL.id, tool_name="add"),
]
EITHER = "{{ if .Content }}{{ .Content }}\n{{- else if .ToolCalls }}<tool_call>{{ end }}"
BOTH = "{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ end }}"


@pytest.mark.parametrize(("template", "text"), [(EITHER, ""), (BOTH, "Let me see.")])
def test_text_beside_a_call_is_left_out_where_it_would_hide_the_call(dial, api, template, text):
    listing = Raw({"data": [{"id": MODEL, "owned_by": "library"}]})
    line = dial(api, "2", script={"template": template, "routes": {"/v1/models": listing}})
    line.ask(*ROUND)
    sent = line.server.chats[0]["messages"][1]
    assert (sent["content"] or "", len(sent["tool_calls"])) == (text, 1)
    info = line.backend.describe(MODEL)
    assert (info.template, info.parameter_count) == (template, 8_000_000_000)


TOOLS = [ToolSpec("add", "Add.", {})]


def refusal(message, status=400, **fields):
    return Raw({"error": {"message": message, **fields}}, status)


def notices(line):
    return [event.text for event in line.events if isinstance(event, Notice)]


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


NEEDS_NO_EFFORT = refusal(
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    param="reasoning_effort",
)


@pytest.mark.parametrize("think", [None, "high"])
def test_openai_takes_tools_only_with_no_effort(dial, think):
    def rule(body):
        return (
            NEEDS_NO_EFFORT if "tools" in body and body.get("reasoning_effort") != "none" else "ok"
        )

    line = dial("openai", script={"responder": rule, "models": [MODEL, "other"]})
    for tools in (TOOLS, TOOLS, ()):
        line.ask(tools=tools, sampling=Sampling(think=think))
    line.ask(model="other")
    efforts = [body.get("reasoning_effort") for body in line.server.chats]
    assert efforts == [think, "none", "none", think, None]
    assert len(notices(line)) == 1 and "thinking off" in notices(line)[0]


def test_remedies_that_undo_each_other_end(dial):
    line = dial("openai", script={"responder": NEEDS_NO_EFFORT})
    with pytest.raises(ServerError, match="Function tools"):
        line.ask(tools=TOOLS)
    assert len(line.server.chats) == 2


@pytest.mark.parametrize(
    ("field", "reply"),
    [
        ("temperature", refusal("Unsupported value: 'temperature' does not support 0 here.")),
        ("top_p", refusal("Not for this model.", param="top_p", code="unsupported_parameter")),
        ("seed", Raw({"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}, 422)),
        ("presence_penalty", refusal('Unknown name "presence_penalty": Cannot find field.')),
    ],
)
def test_a_sampling_option_that_the_model_lacks_is_dropped_alone(dial, field, reply):
    line = dial("openai", script={"responder": lambda body: reply if field in body else "ok"})
    for _ in range(2):
        line.ask(sampling=Sampling(temperature=0, top_p=0.5, seed=1, presence_penalty=1))
    first, second, third = line.server.chats
    assert first.keys() - second.keys() == {field} and third == second
    assert len(notices(line)) == 1 and field in notices(line)[0]


def test_a_value_out_of_range_is_the_users_to_correct(dial):
    reply = refusal("Invalid 'temperature': decimal above maximum value.", param="temperature")
    with pytest.raises(ServerError, match="above maximum"):
        dial("openai", reply, "never").ask(sampling=Sampling(temperature=9))


def test_penalties_are_sent(dial, api):
    line = dial(api, "ok")
    line.ask(sampling=Sampling(presence_penalty=0.5, frequency_penalty=1))
    sent = line.server.chats[0].get("options", line.server.chats[0])
    assert (sent["presence_penalty"], sent["frequency_penalty"]) == (0.5, 1)


def deepseek(body):
    if any("reasoning_content" not in reply for reply in replies_in(body)):
        return refusal("The `reasoning_content` in the thinking mode must be passed back.")
    return Say("ok", thinking="hmm")


def saved_and_resumed(message):
    return message_from_json(json.loads(json.dumps(message_to_json(message))))


def test_deepseek_gets_its_reasoning_back_on_every_reply(dial):
    answer = saved_and_resumed(dial("openai", script={"responder": deepseek}).ask().message)
    line = dial("openai", script={"responder": deepseek})
    line.ask(*ROUND, answer, Message("user", "And?"), tools=TOOLS)
    [body] = line.server.chats
    assert [reply["reasoning_content"] for reply in replies_in(body)] == ["", "hmm"]


def test_deepseek_goes_on_with_a_chat_begun_elsewhere(dial):
    assert dial("openai", script={"responder": deepseek}).ask(*ROUND).message.content == "ok"


def test_a_chat_begun_at_deepseek_goes_on_elsewhere(dial):
    def strict(body):
        echoed = any("reasoning_content" in reply for reply in replies_in(body))
        return refusal("property 'reasoning_content' is unsupported") if echoed else "ok"

    answer = dial("openai", script={"responder": deepseek}).ask().message
    line = dial("openai", script={"responder": strict})
    assert line.ask(*ROUND, answer, Message("user", "And?")).message.content == "ok"


DETAILS = [
    {"type": "reasoning.text", "text": "考え", "index": 0},
    {"type": "reasoning.encrypted", "data": "c2ln", "id": "x", "index": 0},
]


def openrouter(body):
    called = [reply for reply in replies_in(body) if reply.get("tool_calls")]
    if any(reply.get("reasoning_details") != DETAILS for reply in called):
        raw = json.dumps({"error": {"message": "The call is missing a thought_signature."}})
        return refusal("Provider returned error", code=400, metadata={"raw": raw})
    deltas = [{"reasoning_details": [entry]} for entry in DETAILS]
    deltas.append({"tool_calls": [{"id": "x", "function": {"name": "add", "arguments": "{}"}}]})
    chunks = "".join(f"data: {json.dumps({'choices': [{'delta': d}]})}\n\n" for d in deltas)
    return "done" if replies_in(body) else Raw(chunks + "data: [DONE]\n\n")


def test_openrouter_gets_its_details_back_and_its_reason_is_shown(dial):
    line = dial("openai", script={"responder": openrouter})
    called = saved_and_resumed(line.ask().message)
    assert line.ask(ROUND[0], called, ROUND[2]).message.content == "done"
    with pytest.raises(ServerError, match="returned error: The call is missing a thought_sig"):
        line.ask(*ROUND)


def gemini_quota(quota, limit=10, wait="Please retry in 17.3s."):
    message = (
        "You exceeded your current quota, please check your plan and billing details.\n"
        f"* Quota exceeded for metric: generate_content_requests, limit: {limit}\n{wait}"
    )
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}"}]}, {"retryDelay": "17s"}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw([{"error": error}], 429)


def test_geminis_limit_for_a_minute_is_waited_out(dial, waits):
    line = dial("openai", gemini_quota("PerMinute"), gemini_quota("PerMinute", wait=""), "ok")
    assert (line.ask().message.content, waits) == ("ok", [17.3, 17])


@pytest.mark.parametrize("reply", [gemini_quota("PerDay"), gemini_quota("PerMinute", limit=0)])
def test_geminis_other_quotas_are_final(dial, reply):
    with pytest.raises(ServerError, match="no credit or quota"):
        dial("openai", reply, "never").ask()


def test_missing_routes_point_to_the_other_protocol(dial):
    with pytest.raises(ServerError, match="--api openai"):
        dial("ollama", Raw("Not Found", 404)).ask()


OVER_PLAN = (
    "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 14368"
)
LM_STUDIO = (
    "Trying to keep the first 9000 tokens when context the overflows. However, the model is "
    "loaded with context length of only 4096 tokens, which is not enough."
)
TO_KEEP = "The number of tokens to keep from the initial prompt is greater than the context length"


@pytest.mark.parametrize(
    ("reply", "window"),
    [
        (refusal(OVER_PLAN, 413, code="rate_limit_exceeded"), 6000),
        (refusal(OVER_PLAN, 429, code="rate_limit_exceeded"), 6000),
        (Raw({"error": LM_STUDIO}, 400), 4096),
        (Raw({"error": TO_KEEP}, 400), None),
        (Raw({"error": f"{TO_KEEP} (n_keep: 9000>= n_ctx: 4096)."}, 400), 4096),
        (Say(error="Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)"), 4096),
    ],
)
def test_a_request_that_can_never_fit_is_an_overflow(dial, reply, window):
    with pytest.raises(ContextOverflowError) as raised:
        dial("openai", reply, "never").ask()
    assert raised.value.window == window


def test_a_minutes_tokens_that_are_merely_used_up_are_waited_for(dial, waits):
    used = "Rate limit reached: Limit 6000, Used 5000, Requested 2000. Please try again in 9.5s."
    assert (dial("openai", refusal(used, 429), "ok").ask().message.content, waits) == ("ok", [9.5])


def test_mistral_takes_a_chat_whose_turns_were_cut_short(dial):
    def mistral(body):
        if ("tool", "user") in pairwise(message["role"] for message in body["messages"]):
            return refusal("Unexpected role 'user' after role 'tool'")
        if not all(reply["content"] or reply.get("tool_calls") for reply in replies_in(body)):
            return refusal("Assistant message must have either content or tool_calls")
        return "ok"

    again = Message("user", "Again")
    line = dial("openai", script={"responder": mistral})
    assert line.ask(*ROUND, again, Message("assistant"), again).message.content == "ok"


@pytest.mark.parametrize(
    ("version", "shift", "limits"),
    [("0.24.0", False, [None, 7]), ("0.30.0", None, [2048, 7]), ("1.2.0-rc1", None, [2048, 7])],
)
def test_shift_is_left_alone_where_it_would_reload_the_model(dial, version, shift, limits):
    routes = {"/api/version": Raw({"version": version})}
    line = dial(
        "ollama", "a", "b", script={"routes": routes, "context_length": 2048, "loaded": True}
    )
    line.backend.describe(MODEL)
    line.ask(), line.ask(sampling=Sampling(max_tokens=7))
    chats = line.server.chats
    assert [(body.get("shift"), body["truncate"]) for body in chats] == [(shift, False)] * 2
    assert [body.get("options", {}).get("num_predict") for body in chats] == limits
    assert line.paths.count("/api/version") == 1


def test_a_modelfiles_system_prompt_is_known(dial):
    line = dial("ollama", script={"routes": {"/api/show": Raw({"system": "Be brief."})}})
    assert line.backend.describe(MODEL).system == "Be brief."


@pytest.mark.parametrize("rule", [deepseek, openrouter])
def test_a_saved_chat_meets_the_rule_with_no_refusal(agent, tmp_path, rule):
    (tmp_path / "sums.py").write_text('def add() -> int:\n    """Add."""\n    return 2')
    (tmp_path / "t.toml").write_text('[tools]\nadd = "sums:add"')
    with ScriptedServer(responder=rule) as server:
        flags = ["--host", server.openai_url, "--tools", "t.toml", "--calling", "native"]
        runs = [agent("ask", *flags, "Add."), agent("ask", *flags, "-c", "Thanks.")]
    assert [run.returncode for run in runs] == [0, 0]
    assert replies_in(server.chats[-1])
    assert not any(
        isinstance(rule(body), Raw) and rule(body).status == 400 for body in server.chats
    )


def test_a_schema_that_holds_only_after_thinking(talk):
    def older_ollama(body):
        return Say('{"n": 5}', thinking="hmm") if body.get("think") else "It is five."

    script = {"responder": older_ollama, "capabilities": ("completion", "thinking")}
    chat = talk(tools=(), script=script, answer_schema={"type": "object"})
    assert chat.ask("2+3?").answer == '{"n": 5}' and "0.31.2" in chat.notices
    assert chat.ask("And 1+4?").answer == '{"n": 5}' and not chat.notices
    assert [body["think"] for body in chat.server.chats] == [False, True, True]
