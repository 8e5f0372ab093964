import re

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.turns import Step, Turn
from scripts.reference import PAGE, page


def test_the_command_reference_equals_the_help():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run .venv/bin/python scripts/reference.py"


def test_the_reference_explains_every_json_field():
    turn = Turn(steps=[Step(1.0)], calls=[ToolResult(ToolCall("add"), "ok")]).to_json()
    explained = set(re.findall(r"`(\w+)`", PAGE.read_text(encoding="utf-8")))
    assert {*turn, *turn["steps"][0], *turn["calls"][0], *turn["usage"]} - explained == set()


def test_help_fits_80_columns_with_the_common_options_first_and_no_types(agent):
    shown = agent("ask", "--help").stdout
    assert shown.index("--docs") < shown.index("--continue") < shown.index("--top-p")
    assert max(map(len, shown.splitlines())) <= 80
    assert not re.search(r"<(bool|str|int|path|list)", shown + page())
