"""Questions about tables, end to end, or by a baseline in which the model writes SQL unaided.

python -m benchmarks.documents.figures SET -m MODEL --out FILE [--baseline] [--data FOLDER]

`--data` holds spider.jsonl and wtq.jsonl, whose lines have `file`, `question` and `values`. Their
last 60 questions after a seeded shuffle (`--part=-60:`) are the check. Tune on the others.
Each answer is added to FILE as it comes, and a second run goes on from there.
"""

import csv
import json
import random
import re
import sqlite3
import tempfile
import time
import unicodedata
from collections import Counter
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.documents import firms
from benchmarks.documents.answers import ask, chats, parser, part_of

SETS = ("spider-csv", "spider-db", "spider-tools", "wtq", *firms.FIRMS)
DECLINES = re.compile(
    r"could not|cannot|can't|unable|not sure|not in your files|no row|sorry|ません|[?？]\s*$", re.I
)
_NUMBER = re.compile(r"(?<![\d.])\d[\d,]*(?:\.\d+)?")


def verdict(answer, values):
    """Right needs every value in a first paragraph of under 300 characters."""
    first = _folded(answer.strip().split("\n\n")[0])
    if not first or DECLINES.search(first):
        return "declined"
    holds_all = values and all(_holds(first, value) for value in values)
    return "right" if holds_all and len(first) < 300 else "wrong"


def _folded(text):
    return unicodedata.normalize("NFKC", text).casefold().replace("\\", "")


def _holds(text, value):
    try:
        wanted = abs(float(str(value).replace(",", "")))
    except ValueError:
        pattern = rf"(?<![a-z0-9]){re.escape(_folded(value).strip())}(?![a-z0-9])"
        return bool(re.search(pattern, text))
    return any(
        abs(float(number.replace(",", "")) - wanted) < (0.051 if "." in number else 1e-9)
        for number in _NUMBER.findall(text)
    )


def cases(name, data, scratch):
    """Each is the path to ask about, its tables as rows, the question, and the right values."""
    if name in firms.FIRMS:
        sheets = firms.FIRMS[name][0]()
        return [(scratch, sheets, *case) for case in firms.write_firm(name, scratch)]
    lines = (data / f"{name.partition('-')[0]}.jsonl").read_text(encoding="utf-8").splitlines()
    random.Random(19).shuffle(lines)
    found, prepared = [], {}
    for case in map(json.loads, lines):
        file = data / case["file"]
        prepared[file] = prepared.get(file) or _prepared(name, file, scratch)
        found.append((*prepared[file], case["question"], case["values"]))
    return found


def _prepared(name, file, scratch):
    if name == "wtq":
        with file.open(encoding="utf-8", newline="") as stream:
            header, *rows = csv.reader(stream)
        header = [f"{n}_{at}" if n in header[:at] else n for at, n in enumerate(header)]
        return file, {"t": [header, *rows]}
    sheets = {}
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            cursor = db.execute(f'SELECT * FROM "{table}"')
            sheets[table] = [[column[0] for column in cursor.description], *cursor]
    if name != "spider-csv":
        return file, sheets
    (folder := scratch / file.stem).mkdir(exist_ok=True)
    for table, rows in sheets.items():
        with (folder / f"{table}.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
    return folder, sheets


def baseline(options, sheets, question):
    """One prompt with each table's columns and first row. A query that finds nothing declines."""
    tables = "\n".join(
        f"Table {name}({', '.join(map(_name, header))}). First row: {[*map(str, rows[0])]}"
        for name, (header, *rows) in sheets.items()
        if rows
    )
    prompt = f"{tables}\n\nWrite one SQLite query that answers: {question}\n"
    request = {
        "model": options.model,
        "messages": [{"role": "user", "content": f"{prompt}Reply with the query alone."}],
        "options": {"temperature": 0, "num_predict": 150},
        "stream": False,
        "think": False,
    }
    reply = httpx.post(f"{options.host}/api/chat", json=request, timeout=600).raise_for_status()
    text = reply.json()["message"]["content"]
    sql = re.search(r"(?is)\b(?:SELECT|WITH \w+ AS)\b.*?(?=;|```|$)", text)
    with closing(sqlite3.connect(":memory:")) as db:
        firms.load(db, sheets)
        try:
            rows = db.execute(sql[0] if sql else "").fetchmany(200)
        except sqlite3.Error:
            rows = []
    return ", ".join(str(value) for row in rows for value in row if value is not None), text


def _name(column):
    return column if column.isidentifier() else f'"{column}"'


def product(options, path, question):
    is_tools = options.set == "spider-tools"
    with chats(options, None if is_tools else path.absolute(), path if is_tools else None) as chat:
        turn = ask(chat(), question)
    return turn.answer, " | ".join(
        [*(step.reply for step in turn.steps), *(note.text for note in turn.aids)]
    )


def main():
    arguments = parser()
    arguments.add_argument("set", choices=SETS)
    arguments.add_argument("--data", type=Path)
    arguments.add_argument("--out", type=Path, required=True)
    arguments.add_argument("--baseline", action="store_true")
    arguments.add_argument("--seconds", type=float, help="stop after about this long")
    options = arguments.parse_args()
    lines = options.out.read_text(encoding="utf-8").splitlines() if options.out.exists() else []
    done = {(row := json.loads(line))["question"]: row["answer"] for line in lines}
    end = time.monotonic() + (options.seconds or float("inf"))
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch, options.out.open("a", encoding="utf-8") as out:
        chosen = part_of(cases(options.set, options.data, Path(scratch)), options.part)
        # Questions on one file run together, so that the server's cached prefix holds.
        for path, sheets, question, values in sorted(chosen, key=lambda case: case[0]):
            if question not in done and time.monotonic() < end:
                answer, sql = (
                    baseline(options, sheets, question)
                    if options.baseline
                    else product(options, path, question)
                )
                row = {"verdict": verdict(answer, values), "question": question, "answer": answer}
                print(json.dumps(row | {"values": values, "sql": sql}), file=out, flush=True)
                done[question] = answer
            outcome = verdict(done[question], values) if question in done else "not run"
            counts[outcome if values else f"unanswerable, {outcome}"] += 1
    print(f"{options.set}, {options.model}, of {len(chosen)}: {dict(sorted(counts.items()))}")
    raise SystemExit(any("not run" in outcome for outcome in counts) * 3)


if __name__ == "__main__":
    main()
