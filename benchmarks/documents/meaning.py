"""How often the right passage is among the first three, by words and by an embedding model.

python -m benchmarks.documents.meaning FOLDER benchmarks/documents/reworded.jsonl [HOST]
"""

import json
import re
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from agent_cli.backends.connect import connect
from agent_cli.core.settings import Server
from agent_cli.documents.library import Library
from agent_cli.documents.meaning import Meaning
from agent_cli.documents.terms import Query


def main():
    folder, file, *host = sys.argv[1:]
    questions = map(json.loads, Path(file).read_text(encoding="utf-8").splitlines())
    right = Counter()
    with closing(connect(Server(*host))) as backend, Library([folder]) as library:
        meaning = Meaning.on(backend)
        list(library.refresh())
        list(meaning.prepare(library))
        if not meaning.model:
            sys.exit("The server has no embedding model that works.")
        for each in questions:
            kind, text = each["id"].partition("-")[0], each["question"]
            right[kind, "asked"] += 1
            for ranking, hits in (
                ("words", library.search(Query.of(text), 3, ["prose"])),
                ("meaning", meaning.nearest(library, text, 3)),
            ):
                right[kind, ranking] += any(
                    hit.path == each["source"] and re.search(each["answer"][0], hit.text)
                    for hit in hits
                )
    for (kind, what), count in right.items():
        print(kind, what, count)


if __name__ == "__main__":
    main()
