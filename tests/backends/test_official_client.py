"""The order-status exchange, as `agent ask` sends it and as the official package does."""

import json

import openai

from tests.scripted import MODEL, ScriptedServer, call

QUESTION = "Where is order A1002?"
ORDER = {"status": "processing", "destination": "札幌"}
TOOL = f'''
def get_order_status(order_id: str) -> dict:
    """Look up an order."""
    return {ORDER!r}
'''
PARAMETERS = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}},
    "required": ["order_id"],
}
FUNCTION = {
    "name": "get_order_status",
    "description": "Look up an order.",
    "parameters": PARAMETERS,
}


def script():
    return ScriptedServer(call("get_order_status", order_id="A1002"), "It is being processed.")


def official_exchange(url):
    messages = [{"role": "user", "content": QUESTION}]
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=url, api_key="sk-test", http_client=http) as client:
        for _ in range(2):
            with client.chat.completions.stream(
                model=MODEL,
                messages=messages,
                tools=[{"type": "function", "function": FUNCTION}],
                temperature=0,
                stream_options={"include_usage": True},
            ) as stream:
                message = stream.get_final_completion().choices[0].message
            messages.append(message)
            for each in message.tool_calls or ():
                content = json.dumps(ORDER, ensure_ascii=False)
                messages.append({"role": "tool", "tool_call_id": each.id, "content": content})


def substance(value):
    """Without nulls and the package's own bookkeeping, and with serial call ids made alike."""
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if item is not None and key != "index"}
        return {key: substance(item) for key, item in kept.items()}
    if isinstance(value, list):
        return [substance(item) for item in value]
    return "call" if str(value).startswith("req-") else value


def posts(server):
    return [
        (
            seen.path,
            seen.headers["authorization"],
            seen.headers["content-type"],
            substance(seen.body),
        )
        for seen in server.requests
        if seen.method == "POST"
    ]


def test_our_requests_match_the_official_ones(agent, tmp_path):
    (tmp_path / "orders.py").write_text(TOOL, encoding="utf-8")
    (tmp_path / "t.toml").write_text('[tools]\nget_order_status = "orders:get_order_status"')
    with script() as ours, script() as theirs:
        flags = ["--host", ours.openai_url, "-m", MODEL, "--tools", "t.toml", "--temperature", 0]
        done = agent("ask", *flags, "--no-aid=dates", QUESTION, env={"AGENT_API_KEY": "sk-test"})
        official_exchange(theirs.openai_url)
    assert done.returncode == 0, done.stderr
    assert len(posts(ours)) == 2
    assert posts(ours) == posts(theirs)
    _, asked, answered = ours.chats[1]["messages"]
    assert answered["tool_call_id"] == asked["tool_calls"][0]["id"]
