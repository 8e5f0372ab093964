"""Turns with the server's own tools."""

import openai
import pytest
from pydantic import BaseModel

from agent_cli import tool
from tests.scripted import MODEL, Fail, Say, call
from tests.talk import add

TITLE = "### Task:\nGenerate a title.\n<chat_history>\nUSER: <context>\n</chat_history>"
UPLOAD = "### Task:\nRespond to the query.\n<context>\n<source>2 and 3</source>\n</context>\nSum?"


def test_our_calls_are_progress_and_never_tool_calls(serve, api, stream):
    site = serve(call("add", a=2, b=3), Say("It is 5.", piece=3), api=api)
    choice = site.ask("2 + 3?", stream=stream)
    assert (choice.message.content, choice.finish_reason) == ("It is 5.", "stop")
    assert not choice.message.tool_calls
    progress = '[Tool Call] `add {"a": 2, "b": 3}`\n\n[Tool Result] ok\n\n'
    assert choice.message.reasoning_content == progress


def test_usage_adds_up_the_steps(serve):
    site = serve(*[call("add", a=2, b=3), "5"] * 3)
    whole = site.create("2 + 3?")
    *_, last = site.create("2 + 3?", stream=True, stream_options={"include_usage": True})
    assert (whole.usage.prompt_tokens, whole.usage.total_tokens) == (20, 30)
    assert (last.usage, last.choices) == (whole.usage, [])
    assert all(chunk.choices for chunk in site.create("2 + 3?", stream=True))
    assert whole.agent["calls"] == [{"name": "add", "arguments": {"a": 2, "b": 3}, "outcome": "ok"}]


def test_text_streams_before_the_model_has_finished(serve):
    site = serve(Say("Once upon a time", end="stall"))
    with site.create(stream=True) as chunks:
        assert next(chunks).choices[0].delta.content.startswith("Once")
    site.until(lambda: site.model.hang_ups)


def test_messages_and_options_reach_the_model(serve):
    site = serve("ok", system="Ours.", tools=[], script={"capabilities": ["completion", "vision"]})
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Theirs."}]},
        {"role": "user", "content": "One"},
        {"role": "assistant", "content": "Two\n\n---\n\nSources: `a.md`\n\nWarning: Check it."},
        {"role": "user", "content": [{"type": "text", "text": "三"}, image]},
    ]
    options = {"temperature": 0, "top_p": 0.5, "seed": 7, "presence_penalty": 1, "stop": ["END"]}
    site.create(messages, max_completion_tokens=9, user="aiko", n=1, **options)
    (body,) = site.model.chats
    assert [m["content"] for m in body["messages"]] == ["Ours.\n\nTheirs.", "One", "Two", "三"]
    assert body["messages"][-1]["images"] == ["AAAA"]
    assert body["options"] == options | {"num_predict": 9}


def test_the_token_limit_is_a_finish_reason(serve, stream):
    choice = serve(Say("It is a long", end="length")).ask(max_tokens=4, stream=stream)
    assert (choice.message.content, choice.finish_reason) == ("It is a long", "length")


def test_response_format(serve):
    class Total(BaseModel):
        total: int

    site = serve(call("add", a=2, b=3), *['{"total": 777}'] * 2)
    messages = [{"role": "user", "content": "2 + 3?"}]
    done = site.client.chat.completions.parse(model=MODEL, messages=messages, response_format=Total)
    assert done.choices[0].message.parsed == Total(total=777)


def test_warnings_follow_the_answer(serve, stream):
    site = serve(call("add", a=2, b=3), call("add", a=3, b=2), "It is 5.", max_steps=1)
    answer, warning = site.ask("2 + 3?", stream=stream).message.content.split("\n\n---\n\n")
    assert answer == "It is 5."
    assert warning.startswith("Warning: The model was stopped at the step limit")


@pytest.mark.parametrize(("allow", "outcome"), [([], "refused"), (["add"], "ok")])
def test_approval_needs_allow(serve, allow, outcome):
    replies = [call("add", a=2, b=3), *["I could not."] * 2]
    done = serve(*replies, tools=[tool(approval="ask")(add)], allow=allow).create("2 + 3?")
    assert done.agent["calls"][0]["outcome"] == outcome
    assert ("add needs approval" in done.choices[0].message.content) == (not allow)


@pytest.mark.parametrize(
    ("question", "stream", "task", "offered"),
    [
        (TITLE, False, None, False),
        ("Name this chat.", False, "title_generation", False),
        (TITLE, True, None, True),
        (TITLE, False, "", True),
        (UPLOAD, False, None, True),
    ],
)
def test_background_requests_get_no_tools(serve, question, stream, task, offered):
    site = serve("Sums")
    site.ask(question, stream=stream, extra_headers={} if task is None else {"X-Task": task})
    assert ("tools" in site.model.chats[0]) == offered


def test_a_background_request_runs_nothing_even_if_the_model_calls(serve):
    done = serve(call("add", a=2, b=3), "Sums").create(TITLE)
    assert (done.choices[0].message.content, done.agent["calls"]) == ("Sums", [])


def test_a_failure_after_a_tool_is_not_retried_by_the_client(serve):
    site = serve(call("add", a=2, b=3), Fail(401))
    with pytest.raises(openai.InternalServerError) as raised:
        site.create("2 + 3?")
    assert (raised.value.status_code, len(site.served)) == (502, 1)


def test_a_stream_s_errors(serve):
    site = serve(Fail(400, "bad seed"), call("add", a=2, b=3), Say(wait=0.1, error="not found"))
    with pytest.raises(openai.BadRequestError, match="bad seed"):
        site.create(stream=True)
    with pytest.raises(openai.APIError):
        site.ask("2 + 3?", stream=True)


def test_models(serve):
    site = serve("ok", script={"models": {MODEL: ["completion"], "vectors": ["embedding"]}})
    site.model.models["new:1b"] = ["completion", "tools"]
    assert site.create(model="new:1b").model == site.model.chats[0]["model"] == "new:1b"
    assert [model.id for model in site.client.models.list()] == [MODEL, "new:1b"]
    assert site.client.models.retrieve("scripted").id == MODEL
    with pytest.raises(openai.NotFoundError, match="On offer: scripted:latest, new:1b"):
        site.create(model="gpt-4o")


def test_an_answer_from_the_files(serve, stream, tmp_path):
    (tmp_path / "van.txt").write_text("The van's service is due in March.")
    (tmp_path / "broken.pdf").write_text("not a PDF")
    answer = "The van's service is due in March."
    site = serve(script={"responder": lambda body: answer}, docs=(str(tmp_path),))
    question = {"role": "user", "content": "When is the van's service due?"}
    message = site.ask([question], stream=stream).message
    assert message.content.endswith(f"{answer}\n\n---\n\nSources: `van.txt`")
    assert "broken.pdf" in message.reasoning_content
