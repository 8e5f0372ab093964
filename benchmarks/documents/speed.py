"""CPU time and memory of indexing and searching, as whole commands.

python -m benchmarks.documents.speed [--rows] [--large]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.documents.samples import pdf, word, workbook

# Of each ten files.
MIX = ["txt", "txt", "md", "html", "csv", "pdf", "pdf", "docx", "docx", "xlsx"]
DISTINCT = 200
BARE = """
import csv, pathlib, sys
import docx, lxml.html, pypdfium2, python_calamine
for path in pathlib.Path(sys.argv[1]).glob("*/*"):
    if path.suffix == ".pdf":
        pdf = pypdfium2.PdfDocument(path)
        [page.get_textpage().get_text_range() for page in pdf]
        pdf.close()
    elif path.suffix == ".docx":
        [paragraph.text for paragraph in docx.Document(path).paragraphs]
    elif path.suffix == ".xlsx":
        workbook = python_calamine.load_workbook(path)
        workbook.get_sheet_by_index(0, load_merged_cells=True).to_python()
    elif path.suffix == ".html":
        lxml.html.fromstring(path.read_text()).text_content()
    elif path.suffix == ".csv":
        list(csv.reader(path.read_text().splitlines()))
    else:
        path.read_text()
"""


def sample(kind, chance, words):
    """About 900 words, or 100 rows."""

    def line(length):
        return " ".join(words[int(len(words) * chance.random() ** 3)] for _ in range(length))

    if kind == "pdf":
        return pdf(*[[line(10) for _ in range(30)] for _ in range(3)])
    if kind in ("csv", "xlsx"):
        rows = [["item", "day", "units", "price"]]
        rows += [
            [line(2), f"2025-03-{n % 28 + 1:02}", n, chance.randrange(99999) / 100]
            for n in range(100)
        ]
        return (
            workbook(Sheet=rows)
            if kind == "xlsx"
            else "\n".join(",".join(map(str, r)) for r in rows).encode()
        )
    paragraphs = [line(60) for _ in range(15)]
    return (
        word(*paragraphs)
        if kind == "docx"
        else ("<p>" if kind == "html" else "\n\n").join(paragraphs).encode()
    )


def fill(folder, count, samples):
    for number in range(count):
        path = folder / str(number // 100) / f"file{number}.{MIX[number % 10]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(samples[number % DISTINCT])
    return folder


def ledger(folder, count, chance, words):
    folder.mkdir()
    with (folder / "orders.csv").open("w") as file:
        file.write("id,day,client,item,units,price,note\n")
        for n in range(count):
            client, item = chance.choice(words[:3000]), chance.choice(words[:200])
            day, price = f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}", chance.randrange(999_999) / 100
            note = " ".join(chance.choices(words, k=3))
            file.write(f"{n},{day},{client},{item},{n % 9 + 1},{price},{note}\n")
    return folder


def measure(*arguments):
    """CPU seconds and peak megabytes."""
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main():
    chance = random.Random(0)
    words = [
        "".join(chance.choices("abcdeghilmnoprstu", k=chance.randint(2, 9))) for _ in range(20_000)
    ]
    samples = [sample(MIX[number % 10], chance, words) for number in range(DISTINCT)]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AGENT_HOME"] = f"{scratch}/home"
        folder = fill(Path(scratch, "small"), 2000, samples)
        search = [
            "-m",
            "agent_cli",
            "docs",
            "search",
            f"{words[3]} {words[90]} {words[4000]}",
            "-d",
        ]
        bare, (first, peak) = measure("-c", BARE, folder)[0], measure(*search, folder)
        print(f"2,000 files: {first:.1f} s, {peak:.0f} MB; bare {bare:.1f} s; {first / bare:.2f}x")
        pairs = [
            (measure(*search, folder)[0], measure("-m", "agent_cli", "sessions")[0])
            for _ in range(7)
        ]
        ours, sessions = map(statistics.median, zip(*pairs, strict=True))
        print(
            f"search: {ours:.3f} s; agent sessions {sessions:.3f} s; {ours / sessions:.2f}x",
            flush=True,
        )
        for count in (50_000, 500_000) if "--rows" in sys.argv else ():
            took, peak = measure(*search, ledger(Path(scratch, str(count)), count, chance, words))
            print(f"A CSV file of {count:,} rows: {took:.1f} s, {peak:.0f} MB", flush=True)
        if "--large" in sys.argv:
            large, peak = measure(*search, fill(Path(scratch, "large"), 20_000, samples))
            print(f"20,000 files: {large:.1f} s, {peak:.0f} MB; {large / first:.1f}x that of 2,000")


if __name__ == "__main__":
    main()
