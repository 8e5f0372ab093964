"""Seeded XQuAD questions end to end: how often the answer holds a gold span.

python -m benchmarks.documents.spans xquad.json -m MODEL [--aichat PROGRAM --embedder MODEL]
"""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.documents.answers import ask, chats, parser, part_of
from benchmarks.documents.retrieval import unpack


def aichat(options, folder):
    """Gives a function that asks its RAG. JSON is YAML too."""
    home = folder.with_name("aichat")
    (home / "rags").mkdir(parents=True)
    models = [
        {"name": options.model, "max_output_tokens": 100, "require_max_tokens": True},
        {"name": options.embedder, "type": "embedding", "max_batch_size": 16},
    ]
    client = {"type": "openai-compatible", "name": "local", "api_base": f"{options.host}/v1"}
    config = {"model": f"local:{options.model}", "temperature": 0}
    config["clients"] = [{**client, "models": models}]
    rag = {"embedding_model": f"local:{options.embedder}", "document_paths": [f"{folder}/**"]}
    rag |= {"chunk_size": 1000, "chunk_overlap": 50, "top_k": 5, "batch_size": 16}
    rag |= {"next_file_id": 0, "files": {}, "vectors": {}}
    (home / "config.yaml").write_text(json.dumps(config), encoding="utf-8")
    (home / "rags/articles.yaml").write_text(json.dumps(rag), encoding="utf-8")

    def run(argument):
        return subprocess.check_output(
            [options.aichat, "--rag", "articles", argument],
            env={"AICHAT_CONFIG_DIR": str(home)},
            stdin=subprocess.DEVNULL,
            text=True,
        )

    run("--rebuild-rag")
    return run


def main():
    arguments = parser()
    arguments.add_argument("file")
    arguments.add_argument("--aichat", help="the program, to score in place of agent")
    arguments.add_argument("--embedder", help="the embedding model that aichat needs")
    options = arguments.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        chats(options, folder := Path(scratch, "articles")) as new_chat,
    ):
        questions = part_of(random.Random(0).sample(unpack(options.file, folder), 40), options.part)
        peer = options.aichat and aichat(options, folder)
        right, letters, started = 0, 0, time.monotonic()
        for each in questions:
            text = each["question"]
            answer = peer(text) if peer else ask(new_chat(), text).answer
            holds = any(span.lower() in answer.lower() for span in each["answers"])
            right, letters = right + holds, letters + len(answer)
            print("pass" if holds else "FAIL", text, each["answers"][0], repr(answer), flush=True)
    count, seconds = len(questions), time.monotonic() - started
    print(f"{right}/{count}; each {seconds / count:.1f} s and {letters / count:.0f} characters")


if __name__ == "__main__":
    main()
