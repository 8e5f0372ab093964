import csv
import io
import json
import random
from contextlib import closing

import pytest

from agent_cli.batch.backlog import Backlog
from agent_cli.batch.csv_rows import Columns
from agent_cli.core.errors import ConfigError

PLAIN = "東京\u2028の天気\n{braces} and [brackets]\n"
LINES = '{"id": "a", "prompt": "東京"}\n{"id": 7, "prompt": "two\\nlines"}\n'
SAVED = [
    str,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\n \u3000\n" + text.replace("\n", "  \n\n\ufeff"),
    lambda text: text.replace('"id"', '"ID"').replace('"prompt"', '" Prompt"').replace("7", "7.0"),
    str.rstrip,
]


def rows(tmp_path, data, name="in.txt", **columns):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    with closing(Backlog(tmp_path / name, Columns(**columns))) as backlog:
        return [(row.id, row.prompt) for row in iter(backlog.take, None)]


@pytest.mark.parametrize("save", SAVED)
def test_both_forms_read_the_same_however_they_are_saved(tmp_path, save):
    assert rows(tmp_path, save(PLAIN)) == [(1, "東京\u2028の天気"), (2, "{braces} and [brackets]")]
    for name in ("in.txt", "IN.JSONL"):
        assert rows(tmp_path, save(LINES), name) == [("a", "東京"), (7, "two\nlines")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("\n\n", "no prompts"),
        ("hello".encode("utf-16-le"), "save it as UTF-8"),
        (LINES + '\n{"id": "7", "prompt": "x"}', "line 4: the id '7' is on line 2 too"),
        (LINES + '{"id": 3, "prompt": "x"', "line 3: not JSON"),
        (LINES + "plain", "line 3: not JSON"),
        ("My prompts\n" + LINES, "line 2: it is JSON"),
        ("{'id': 1, 'prompt': 'x'}", "line 1: not JSON"),
        ('[{"id": 1, "prompt": "x"}, 2]', "not a JSON object"),
        ('[\n{"id": 1, "prompt": "x"},\n', "line 3: not JSON"),
        ('[\n{"id": 1, "prompt": "{"},\n\n{"id": 1, "prompt": "y"}]', "line 4.* on line 2 too"),
        ('{"id": 1, "question": "x"}', '"prompt" is missing'),
        ('{"id": null, "prompt": "x"}', '"id" must be'),
        ('{"prompt": "x", "Prompt": "y"}', "twice"),
    ],
)
def test_what_is_not_clear_is_refused(tmp_path, data, words):
    with pytest.raises(ConfigError, match=words):
        rows(tmp_path, data)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_is_read_too(tmp_path, indent):
    text = json.dumps(list(map(json.loads, LINES.splitlines())), indent=indent)
    assert rows(tmp_path, text) == [("a", "東京"), (7, "two\nlines")]


JAPANESE = [("007", '東京の天気は？\n\n"傘", 要る; かな'), ("b", "髙橋さんの注文①を調べて")]
FRENCH = [("a", "Où est ma commande, s'il vous plaît ?"), ("b", "Ça coûte 5 € à Genève ?")]


def table(records, delimiter=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **style).writerows([("ID", "Prompt"), *records])
    return text.getvalue()


@pytest.mark.parametrize("name", ["in.CSV", "in.txt"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("records", "encoding"),
    [*((JAPANESE, each) for each in ("utf-8-sig", "cp932", "utf-16")), (FRENCH, "cp1252")],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, name, delimiter, records, encoding):
    assert rows(tmp_path, table(records, delimiter).encode(encoding), name) == records


@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nid;prompt\na;x, y\nb;z",
        'Questions,,\n,,\nid,prompt,\na,"x, y",\n,,\nb,z,\n,,\n',
        'id, "prompt", note\na, "x, y"\n b , z , fine\n',
        'id,prompt\na,"x, y"\n\ufeffid,prompt\nb,z\n\x1a',
        ',prompt,id\n0,"x, y",a\n1,z,b',
    ],
)
def test_what_surrounds_a_table_is_no_row(tmp_path, name, text):
    assert rows(tmp_path, text, name) == [("a", "x, y"), ("b", "z")]


def test_any_cell_comes_back_whole(tmp_path):
    chance = random.Random(1)
    for _ in range(40):
        cells = ["".join(chance.choices('ab,;\t\n" {', k=9)) for _ in range(5)]
        records = [(f"r{number}", f"<{cell}>") for number, cell in enumerate(cells)]
        style = {"quoting": chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
        assert rows(tmp_path, table(records, chance.choice(",;\t"), **style)) == records


def test_a_lone_column_needs_no_quotes(tmp_path):
    assert rows(tmp_path, 'prompt\nx, y\n"z\nz"', "in.csv") == [(1, "x, y"), (2, "z\nz")]


def test_prose_that_holds_the_word_is_no_header(tmp_path):
    lines = ["Define model, prompt, token", "prompt", "Rank these, id, prompt"]
    assert rows(tmp_path, "\n".join(lines)) == list(enumerate(lines, 1))


def test_columns_can_have_other_names(tmp_path):
    for text in ("番号,質問\nq1,天気は？", '{"番号": "q1", "質問": "天気は？"}'):
        assert rows(tmp_path, text, prompt="質問", id="番号") == [("q1", "天気は？")]


def test_the_user_is_told_what_was_guessed_or_left_out(tmp_path):
    (tmp_path / "in.csv").write_text("お客様の質問\nprompt,備考\n東京の天気は？,急ぎ", "cp932")
    with closing(Backlog(tmp_path / "in.csv")) as backlog:
        told = " ".join(backlog.remarks)
    assert "read as cp932" in told and "header is on line 2" in told and "not: 備考" in told


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,question\n1,x", "line 1: no column is named .prompt.*--prompt-column"),
        ("id,prompt\n", "no prompts"),
        ('id,prompt\n1,"x\ny"\n2,x, y', "line 4: it has 3 cells"),
        ("id,prompt,\n1,x, y", "line 2: it has 3 cells"),
        ('id,prompt\n1,"x\n2,y', "line 2: a quote is out of place"),
        ("id,prompt\n1,", 'line 2: "prompt" is missing'),
        ("id,prompt\n,x", 'line 2: "id" must be'),
        ("prompt,Prompt\nx,y", "twice"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, text, words):
    with pytest.raises(ConfigError, match=words):
        rows(tmp_path, text, "in.csv")


def test_a_workbook_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(ConfigError, match="Save its sheet as CSV"):
        rows(tmp_path, b"PK", "in.xlsx")
