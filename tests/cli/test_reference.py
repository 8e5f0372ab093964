import re

from agent_cli.core.turns import Step, Turn
from scripts.reference import PAGE, page


def test_the_command_reference_equals_the_help():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run .venv/bin/python scripts/reference.py"


def test_the_reference_explains_every_json_field():
    turn = Turn(steps=[Step(1.0)]).to_json()
    explained = set(re.findall(r"`(\w+)`", PAGE.read_text(encoding="utf-8")))
    assert {*turn, *turn["steps"][0], *turn["usage"]} - explained == set()
