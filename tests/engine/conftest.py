from contextlib import nullcontext

import pytest

from agent_cli.engine.dialogue import Dialogue


@pytest.fixture
def said():
    return []


@pytest.fixture
def dialogue(said):
    """A user who agrees to everything."""
    return Dialogue(said.append, said.append, lambda label: nullcontext(lambda *_: None))
