import pytest

from agent_cli.core.errors import LimitError, ServerError, UnknownModelError
from agent_cli.core.settings import Prices
from tests.scripted import MODEL, Raw

LENGTHS = {"embedder": lambda text: [len(text), 0.5]}


def test_each_text_gets_its_vector(dial, api):
    backend = dial(api, script=LENGTHS, prices=Prices(1e6, 0), max_cost=2).backend
    assert backend.embed(MODEL, []) == []
    with pytest.raises(UnknownModelError):
        backend.embed("other", ["a"])
    assert backend.embed(MODEL, ["a", "東京都"]) == [[1, 0.5], [3, 0.5]]
    with pytest.raises(LimitError):
        backend.embed(MODEL, ["a"])


def test_a_busy_server_is_retried_and_indexes_give_the_order(dial):
    data = [{"index": 1, "embedding": [2.0]}, {"index": 0, "embedding": [1.0]}]
    replies = iter([Raw("busy", 503), Raw({"data": data})])
    line = dial("openai", script={"routes": {"/v1/embeddings": lambda _: next(replies)}})
    assert line.backend.embed(MODEL, "ab") == [[1.0], [2.0]]


@pytest.mark.parametrize("vectors", [None, [[1]], [[1], [1, 2]], [[1], ["x"]], [[], []], "ab"])
def test_a_reply_of_the_wrong_shape_is_refused(dial, vectors):
    line = dial("ollama", script={"routes": {"/api/embed": Raw({"embeddings": vectors})}})
    with pytest.raises(ServerError, match="embedding"):
        line.backend.embed(MODEL, ["a", "b"])
