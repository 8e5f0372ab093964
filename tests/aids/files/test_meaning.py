import json
from pathlib import Path

import pytest

from agent_cli.core.messages import Source
from agent_cli.documents import meaning
from tests.scripted import MODEL, Raw, call

RECORDS = json.dumps({"topic": "our business"})
LEASE = json.dumps({"source": "lease.pdf"})
PARAPHRASE = "What does our landlord charge?"


@pytest.fixture
def embedding(talk, shop):
    def start(*replies, size="1.7B", routes=None, **settings):
        texts = []

        def embedder(text):
            texts.append(text)
            return [7, 0] if "landlord" in text or "The rent" in text else [0, 1]

        script = {"size": size, "embedder": embedder, "routes": routes}
        chat = talk(*replies, script=script, tools=(), docs=shop, calling="native", **settings)
        chat.server.models = {MODEL: ["completion", "tools"], "vectors": ["embedding"]}
        return chat, texts

    return start


def test_a_paraphrase_finds_its_passage(embedding):
    turn = embedding(RECORDS, LEASE, "£5,925")[0].ask(PARAPHRASE)
    assert (turn.answer.split("\n")[0], turn.sources) == ("£5,925", [Source("lease.pdf", 2)])


def test_a_capable_models_search_has_both_rankings(embedding):
    chat, _ = embedding(call("search_documents", query="landlord alarm"), "Done.", size="32B")
    found = chat.ask("hello").calls[0].text
    assert found.index("4417") < found.index("£5,925")


def test_only_a_changed_file_is_embedded_again(embedding, shop):
    embedding(RECORDS, LEASE, "£5,925")[0].ask(PARAPHRASE)
    Path(shop[0], "lease.pdf").unlink()
    Path(shop[0], "terms.txt").write_text("The rent is £6,000.", encoding="utf-8")
    chat, texts = embedding(RECORDS, LEASE, "£6,000")
    assert chat.ask(PARAPHRASE).sources == [Source("terms.txt")]
    assert set(texts[1:]) == {PARAPHRASE}


def test_a_fault_leaves_the_words_and_is_told_once(embedding):
    chat, _ = embedding("4417", "4417", routes={"/api/embed": Raw({"error": "no room"}, 400)})
    assert chat.ask("What is the alarm code?").sources == [Source("memo.txt")]
    assert "words alone" in chat.notices and "no room" in chat.notices
    chat.ask("What is the alarm code?")
    assert not chat.notices


def test_slow_work_is_given_up_early(embedding, monkeypatch):
    monkeypatch.setattr(meaning, "_BATCH", 1)
    monkeypatch.setattr(meaning, "_MAX_SECONDS", 0)
    chat, texts = embedding(RECORDS, LEASE, "fee")
    assert not chat.ask(PARAPHRASE).sources
    assert len(texts) == 2 and "would need" in chat.notices


def test_nothing_is_embedded_on_another_machine_or_when_off(embedding, monkeypatch):
    off, texts = embedding(RECORDS, LEASE, "fee", aids_off=frozenset({"embeddings"}))
    assert not off.ask(PARAPHRASE).sources and not texts
    remote, texts = embedding(RECORDS, LEASE, "fee")
    monkeypatch.setattr(type(remote.chat.backend), "is_local", False)
    assert not remote.ask(PARAPHRASE).sources and not texts
