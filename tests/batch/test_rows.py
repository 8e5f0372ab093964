from contextlib import closing

import pytest

from agent_cli.batch.backlog import Backlog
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


def rows(tmp_path, data, name="in.txt"):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    with closing(Backlog(tmp_path / name)) as backlog:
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
        (PLAIN.encode("utf-16"), "Save it as UTF-8"),
        ("hello".encode("utf-16-le"), "Save it as UTF-8"),
        ("東京".encode("cp932"), "Save it as UTF-8"),
        (LINES + '\n{"id": "7", "prompt": "x"}', "line 4: the id '7' is on line 2 too"),
        (LINES + '{"id": 3, "prompt": "x"', "line 3: not JSON"),
        (LINES + "plain", "line 3: not JSON"),
        ("My prompts\n" + LINES, "line 2: it is JSON"),
        ("{'id': 1, 'prompt': 'x'}", "line 1: not JSON"),
        ('[{"id": 1, "prompt": "x"}]', "not a JSON object"),
        ('[\n{"id": 1, "prompt": "x"}\n]', "one object a line"),
        ('{"id": 1, "question": "x"}', '"prompt" is missing'),
        ('{"id": null, "prompt": "x"}', '"id" must be'),
        ('{"prompt": "x", "Prompt": "y"}', "twice"),
    ],
)
def test_what_is_not_clear_is_refused(tmp_path, data, words):
    with pytest.raises(ConfigError, match=words):
        rows(tmp_path, data)


def test_a_table_is_not_read_as_prompts(tmp_path):
    with pytest.raises(ConfigError, match="is a table"):
        rows(tmp_path, "id,prompt\n1,hi", "in.CSV")
