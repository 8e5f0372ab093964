"""How often the right passage is among the first three. It needs no model.

python -m benchmarks.documents.retrieval xquad.json jsquad.json
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from agent_cli.documents.library import Library
from agent_cli.documents.terms import Query


def unpack(file, folder):
    """Write a set's articles into `folder`, and return its questions."""
    data = json.loads(Path(file).read_text(encoding="utf-8"))
    folder.mkdir()
    for name, text in data["documents"].items():
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    return data["questions"]


def is_right(hit, question):
    from_article = hit.path == f"{question['document']}.txt"
    return from_article and any(answer in hit.text for answer in question["answers"])


def main():
    for file in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["AGENT_HOME"] = f"{scratch}/home"
            questions = unpack(file, Path(scratch, "articles"))
            with Library([f"{scratch}/articles"]) as library:
                list(library.refresh())
                marks = [
                    [is_right(hit, each) for hit in library.search(Query.of(each["question"]), 3)]
                    for each in questions
                ]
        first, three = (sum(any(row[:k]) for row in marks) / len(marks) for k in (1, 3))
        print(f"{Path(file).name}: first {first:.1%}, top three {three:.1%} of {len(marks)}")


if __name__ == "__main__":
    main()
