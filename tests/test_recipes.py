"""Each program in docs/recipes.md runs against a scripted model."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.scripted import ScriptedServer, call
from tests.serve.harness import Site

PAGE = (Path(__file__).parent.parent / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+).*?^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


@pytest.fixture
def model(tmp_path, monkeypatch, home):
    (home / "config.toml").write_text('calling = "native"')
    monkeypatch.chdir(tmp_path)
    with ScriptedServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


def run(title, **names):
    exec(RECIPES[title], names)
    return names


def test_every_recipe_is_run():
    tests = Path(__file__).read_text(encoding="utf-8")
    assert len(RECIPES) == PAGE.count("```python")
    assert [title for title in RECIPES if f'"{title}"' not in tests] == []


def test_the_endpoint(model):
    model.add(call("calculate", expression="6*7"), "It is 42.", "Nothing yet.", "6 times 7.")
    with TestClient(run("A chat endpoint that remembers")["app"]) as client:
        asked = [("aiko", "6*7?"), ("ben", "What did I ask?"), ("aiko", "What did I ask?")]
        answers = [
            client.post(f"/chats/{name}", params={"question": q}).json() for name, q in asked
        ]
    assert answers == ["It is 42.", "Nothing yet.", "6 times 7."]
    assert [len(body["messages"]) for body in model.chats] == [1, 3, 1, 5]


def test_typed_data(model, capsys):
    Path("invoice.txt").write_text("山田タイヤ 合計 48,000円", encoding="utf-8")
    model.add('{"supplier": "山田タイヤ", "total_yen": 48000}')
    run("Typed data from a file")
    assert capsys.readouterr().out == "48000\n"
    assert "48,000円" in str(model.chats[0]["messages"])


@pytest.mark.parametrize("typed", ["y", "n"])
def test_asking_first(model, typed):
    model.add(call("refund", order_id="A1002"), *["I could not."] * 2)
    run("Ask before acting", input=lambda prompt: typed)
    assert ("Refunded A1002." in model.chats[1]["messages"][-1]["content"]) == (typed == "y")


def test_a_bound_argument(model):
    model.add(call("list_orders"), "A1002.")
    run("A tool that knows who is asking")
    assert model.chats[0]["tools"][0]["function"]["parameters"]["properties"] == {}
    assert "A1002" in model.chats[1]["messages"][-1]["content"]


def test_a_folder(model, capsys):
    Path("notes").mkdir()
    Path("notes/van.txt").write_text("The van's service is due in March.")
    model.responder = lambda body: "The van's service is due in March."
    run("Answers from a folder, with sources")
    assert capsys.readouterr().out.endswith("due in March. ['van.txt']\n")


def test_an_openai_program(capsys):
    with ExitStack() as stack:
        site = Site(stack, 'get_stock(product="lamp")', tools=[])
        code = RECIPES["Your OpenAI code on a small model"]
        exec(code.replace("http://127.0.0.1:8765/v1", site.url), {})
    assert capsys.readouterr().out == '{"product": "lamp"}\n'
