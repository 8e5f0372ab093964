import pytest

from agent_cli.backends.base import ToolSpec
from agent_cli.turn.orders import buries_its_verb, opens_with_its_verb

CANCEL = ToolSpec("cancelJob", "Call off a job.", {})


@pytest.mark.parametrize(
    ("message", "opens", "buries"),
    [
        ("Cancel job 5081.", True, False),
        ("call off 5081", True, False),
        ("Cancel 5081. Actually, don't.", False, False),
        ("Tom is away this week, so cancel 5081", False, False),
        ("draft a note saying that we cancelled 5081", False, True),
        ("5081 をキャンセルして", False, False),
    ],
)
def test_where_a_message_has_its_tool_s_verb(message, opens, buries):
    assert opens_with_its_verb(message, CANCEL) == opens
    assert buries_its_verb(message, CANCEL) == buries
