"""A second ranking, by an embedding model, which finds a paraphrase or another language."""

import math
import time
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from agent_cli.backends.base import Backend, ModelInfo
from agent_cli.core.errors import ServerError
from agent_cli.core.events import Event, Notice, Progress
from agent_cli.documents.index import Hit
from agent_cli.documents.library import Library, context_of

_MAX_PASSAGES, _MAX_SECONDS = 20_000, 120
_BATCH = 8
# Many embedding models take 512 tokens, and not every server cuts a longer text itself.
_MAX_BYTES = 1400


@dataclass
class Meaning:
    """Finds nothing where there is no model, and gives its model up at the first fault."""

    backend: Backend
    model: ModelInfo | None

    @classmethod
    def on(cls, backend: Backend) -> "Meaning":
        """Only on this machine, as the model is sent all the text of the files."""
        try:
            models = backend.models() if backend.is_local else []
        except ServerError:
            models = []
        return cls(backend, embedding_model(models))

    def prepare(self, library: Library) -> Generator[Event, None, None]:
        """Embed the passages that are new."""
        if not self.model:
            return
        name, hits = self.model.name, []
        if sum(index.count("passages") for index in library.indexes) > _MAX_PASSAGES:
            obstacle = f"the files hold over {_MAX_PASSAGES:,} passages"
        else:
            hits = [hit for index in library.indexes for hit in index.unembedded(name)]
            obstacle = yield from self._embed_all(name, hits)
        if hits:
            yield Progress(f"Embedding with {name}", len(hits), len(hits))
        if obstacle:
            self.model = None
            yield Notice(f"Searching by words alone, and not with {name}: {obstacle}.")

    def nearest(self, library: Library, text: str, limit: int) -> list[Hit]:
        if not self.model or not text.strip():
            return []
        name = self.model.name
        try:
            (vector,) = self._vectors(name, [text])
        except ServerError:
            self.model = None
            return []
        found = [pair for index in library.indexes for pair in index.nearest(name, vector, limit)]
        return [hit for _, hit in sorted(found, key=lambda pair: pair[0])[:limit]]

    def _embed_all(self, name: str, hits: list[Hit]) -> Generator[Event, None, str]:
        """Gives the reason, if it stopped short."""
        # The first batch pays for loading the model, so the pace is that of the quickest.
        quickest = math.inf
        for done in range(0, len(hits), _BATCH):
            if done > _BATCH and (left := quickest * (len(hits) - done) / _BATCH) > _MAX_SECONDS:
                return f"it would need {left / 60:.0f} minutes for these files"
            yield Progress(f"Embedding with {name}", done, len(hits))
            batch, started = hits[done : done + _BATCH], time.monotonic()
            try:
                vectors = self._vectors(name, [f"{context_of(h)}\n{h.text}" for h in batch])
            except ServerError as error:
                return str(error).rstrip(".")
            quickest = min(quickest, time.monotonic() - started)
            for hit, vector in zip(batch, vectors, strict=True):
                hit.index.keep_vector(hit, name, vector)
        return ""

    def _vectors(self, name: str, texts: Sequence[str]) -> list[tuple[float, ...]]:
        """Of length 1, so that distance ranks as the cosine does."""
        cut = [text.encode(errors="replace")[:_MAX_BYTES].decode(errors="ignore") for text in texts]
        vectors = self.backend.embed(name, cut)
        lengths = [math.hypot(*vector) or 1 for vector in vectors]
        return [tuple(x / n for x in vector) for vector, n in zip(vectors, lengths, strict=True)]


def embedding_model(models: Iterable[ModelInfo]) -> ModelInfo | None:
    """The first by name of those that embed on the server's own machine."""
    usable = (model for model in models if _embeds(model) and not model.remote)
    return min(usable, key=lambda model: model.name, default=None)


def interleaved(by_words: list[Hit], by_meaning: list[Hit]) -> list[Hit]:
    pairs = zip_longest(by_words, by_meaning)
    return list(dict.fromkeys(hit for pair in pairs for hit in pair if hit))


def _embeds(model: ModelInfo) -> bool:
    if model.capabilities is None:
        return "embed" in model.name.lower()
    return "embedding" in model.capabilities
