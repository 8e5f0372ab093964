"""Telling a reply that loops from one that is merely regular."""

import pytest

from agent_cli.parsing.looping import LoopWatch

PARAGRAPH = " ".join(f"Step {number} comes next." for number in range(25))


def stopped_at(text, sources=()):
    watch = LoopWatch(list(sources))
    pieces = (text[at : at + 4] for at in range(0, len(text), 4))
    return len(watch.text) if any(map(watch.is_stuck_after, pieces)) else None


@pytest.mark.parametrize("phrase", ["a", "はい、", "I will look it up. ", PARAGRAPH])
def test_a_loop_is_stopped_within_a_few_rounds(phrase):
    assert stopped_at("Well. " + phrase * 500) <= max(220, 3 * len(phrase) + 10)


@pytest.mark.parametrize(
    "text", [PARAGRAPH * 2, "".join(f"| row {n} | none | none |\n" for n in range(200))]
)
def test_a_refrain_or_a_table_goes_on(text):
    assert stopped_at(text) is None


def test_a_repetition_that_is_being_copied_goes_on():
    assert stopped_at("ab" * 300, sources=["ab" * 300]) is None
