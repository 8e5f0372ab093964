"""Whatever the schemas, results and replies, a turn ends, and only the model's own calls act."""

import json
import random

import pytest

from agent_cli.core.history import unanswered_calls
from agent_cli.tools.tool import Tool
from tests.scripted import Say

KEYS = ["id", "order_id", "name", "room", "error", "量", ""]
SCALARS = ["BK-7", "BK-8", "Marta Kowal", "", " ", "5012", 5012, 0, -1.5, True, None, "²", "山田"]
FIELDS = [
    True,
    {},
    {"type": "string"},
    {"type": "integer"},
    {"type": ["string", "null"]},
    {"type": "string", "description": "Such as BK-1."},
    {"enum": ["a", 1]},
    {"type": "array"},
    {"type": "object"},
]
QUESTIONS = [
    "Where is BK-7?",
    "And BK-8?",
    "Close Marta Kowal's room.",
    "5012",
    "山田の量は？",
    "?",
]


def value(rng, depth=2):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 3:
        return {key: value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice(SCALARS)


def tool(rng, name):
    fields = {key: rng.choice(FIELDS) for key in rng.sample(KEYS[:4], rng.randrange(3))}
    required = [key for key in KEYS[:4] if rng.random() < (0.8 if key in fields else 0.05)]
    results = [value(rng) for _ in range(3)]

    def function(**arguments):
        return results[len(str(arguments)) % 4]

    schema = {"type": "object", "properties": fields, "required": required}
    return Tool.from_function(function, name=name, parameters=schema, read_only=name != "close")


@pytest.mark.parametrize("seed", range(40))
def test_a_turn_ends_in_an_answer(talk, seed):
    rng = random.Random(seed)
    tools = [tool(rng, name) for name in ("get_order", "find_name", "get_room", "close")]

    def respond(body):
        chosen = rng.choice(tools)
        fields = chosen.spec.parameters["properties"]
        arguments = {key: value(rng, rng.random() < 0.2) for key in fields}
        if "enum" in body.get("format", {}):
            return json.dumps(rng.choice(body["format"]["enum"]))
        if "format" in body:
            return json.dumps({"name": chosen.name, "parameters": arguments})
        if "tools" in body and rng.random() < 0.6:
            return Say(calls=[(chosen.name, arguments)])
        return rng.choice(["It is 17.", "BK-7.", "分かりません。"])

    model = talk(
        tools=tools, script={"responder": respond, "size": rng.choice(["350M", "3B", "8B"])}
    )
    for question in rng.sample(QUESTIONS, 3):
        turn = model.ask(question)
        assert turn.answer.strip() and model.shown.endswith(turn.answer)
        assert not any(r.call.added_by for r in turn.calls if r.call.name == "close")
    assert not unanswered_calls(model.chat.history)
