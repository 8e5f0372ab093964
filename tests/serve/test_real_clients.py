"""Real clients finish a call of ours and one of their own, and then a follow-up."""

import gc

import pytest

from tests.scripted import MODEL, Say, call
from tests.serve.real_clients import CLIENTS


def stock(item: int) -> str:
    """Count the units of an item in stock."""
    return "26"


# Some of them leave their connections to the garbage collector.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("name", CLIENTS)
def test_a_call_and_a_follow_up(serve, name, tmp_path, monkeypatch):
    monkeypatch.setenv("LLM_USER_PATH", str(tmp_path))
    replies = [call("add", a=2, b=3), call("stock", item=5), Say("5, and 26.", piece=4), "Yes."]
    site = serve(*replies)
    questions = ["Add 2 and 3. Is item 5 in stock?", "Sure?"]
    first, second = CLIENTS[name](site.root, MODEL, [stock], questions)
    assert first.startswith("5, and 26.") and second == "Yes."
    seen = [(m["role"], m["content"]) for m in site.model.chats[-1]["messages"] if m["content"]]
    assert seen[1:-1] == [("tool", "5"), ("tool", "26"), ("assistant", "5, and 26.")]
    gc.collect()


def test_the_ollama_package_s_schema_of_a_union(serve):
    def find(item: int | str, shelf: str | None = None) -> str:
        """Find an item."""
        return f"{item!r} is here"

    site = serve(call("find", item=5), "Here.")
    assert list(CLIENTS["ollama"](site.root, MODEL, [find], ["Where is item 5?"])) == ["Here."]
    assert site.model.chats[-1]["messages"][-1]["content"] == "5 is here"
