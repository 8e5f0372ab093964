"""Seeded XQuAD questions end to end, beside a plain prompt with the top three passages.

python -m benchmarks.documents.spans xquad.json -m MODEL [--plain]
"""

import random
import tempfile
import time
from pathlib import Path

import httpx

from agent_cli.documents.library import Library
from agent_cli.documents.terms import Query
from benchmarks.documents.answers import ask, chats, parser, part_of
from benchmarks.documents.retrieval import unpack


def plain_answer(options, folder, question):
    with Library([str(folder)]) as library:
        list(library.refresh())
        passages = "\n\n".join(hit.text for hit in library.search(Query.of(question), 3))
    prompt = f"{passages}\n\nAnswer from the text above.\nQuestion: {question}"
    body = {
        "model": options.model,
        "messages": [{"role": "user", "content": prompt}],
        "options": {"temperature": 0, "num_predict": 80},
        "stream": False,
    }
    reply = httpx.post(f"{options.host}/api/chat", json=body, timeout=600).raise_for_status()
    return reply.json()["message"]["content"]


def main():
    arguments = parser()
    arguments.add_argument("file")
    arguments.add_argument("--plain", action="store_true")
    options = arguments.parse_args()
    right, started = 0, time.monotonic()
    with (
        tempfile.TemporaryDirectory() as scratch,
        chats(options, folder := Path(scratch, "articles")) as new_chat,
    ):
        questions = part_of(random.Random(0).sample(unpack(options.file, folder), 40), options.part)
        for each in questions:
            text = each["question"]
            answer = (
                plain_answer(options, folder, text)
                if options.plain
                else ask(new_chat(), text).answer
            )
            holds = any(span.lower() in answer.lower() for span in each["answers"])
            right += holds
            print("pass" if holds else "FAIL", text, each["answers"][0], repr(answer), flush=True)
    seconds = (time.monotonic() - started) / len(questions)
    print(f"{options.model}: {right}/{len(questions)}, {seconds:.1f} s each")


if __name__ == "__main__":
    main()
