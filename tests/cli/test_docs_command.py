import json
import re

import pytest

from tests.documents.samples import pdf, write


@pytest.fixture
def docs(agent, tmp_path):
    files = {
        "lease.pdf": pdf(["Lease"], ["The rent is 900."]),
        "scan.pdf": pdf([]),
        "note.txt": "Clear \x1b[2J the rental [/b] of the hall by noon.",
        "costs.csv": "Costs\nitem;cost\ntea;1,5\nTotal;1,5\n",
    }
    write(tmp_path / "shop", files)
    return lambda *args: agent("docs", *args, "-d", "shop")


def test_search(docs):
    done = docs("search", "the rent?", "-k", "1", "--json")
    assert json.loads(done.stdout) == [{"path": "lease.pdf", "page": 2, "text": "The rent is 900."}]
    assert "scan.pdf: it has no text" in done.stderr
    shown = docs("search", "rental").stdout
    assert "rental [/b]" in shown and "\x1b" not in shown


def test_tables_and_sql(docs):
    table = {"name": "costs", "path": "costs.csv", "columns": ["item", "cost"], "rows": 1}
    assert json.loads(docs("tables", "--json").stdout) == [table]
    assert json.loads(docs("sql", "SELECT cost FROM costs", "--json").stdout) == [{"cost": 1.5}]
    refused = docs("sql", "DROP TABLE costs")
    assert (refused.returncode, refused.stdout) == (2, "")


def test_csv_keeps_text_as_text(docs):
    done = docs("sql", "SELECT '=1+1' a, '007' b, -cost c, NULL d FROM costs", "--csv")
    assert done.stdout == '"a","b","c","d"\n"\'=1+1","007",-1.5,""\n'


def test_status_and_forget(docs, home):
    assert re.search(r"3 files, \d passages, 1 table", docs("status").stdout)
    assert "Deleted 1 index" in docs("forget").stderr
    assert not list(home.glob("cache/documents/*"))
