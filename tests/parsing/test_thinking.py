import pytest

from agent_cli.core.events import Retrying, TextDelta, ThinkingDelta
from agent_cli.parsing.gate import Gate
from tests.parsing.reader import SPECS, on_screen, outcome, read, stream

MARKERS = [
    ("<think>", "</think>"),
    ("<Thinking>\n", "\n</Thinking>\n\n"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
]


@pytest.mark.parametrize(("opener", "closer"), MARKERS)
@pytest.mark.parametrize("thought", ["Easy.", "so 3 ", "簡単だ", 'A 5" nail? `x`.'])
def test_thinking_is_no_part_of_the_answer(opener, closer, thought):
    text = f"\n{opener}{thought}{closer}Three."
    assert outcome(text) == ("Three.", [])
    assert read(text).message.thinking == thought.strip()
    assert outcome(f"{thought}{closer}Three.") == ("Three.", [])
    assert read(f"{opener}{thought}").fault == "empty"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a</think>\n<answer>\nYes.\n</answer>", "Yes."),
        ("<think>a</think><think>b</think>Yes.<|im_end|>", "Yes."),
        ("<think>a</think>b.\n</think>\nYes.", "Yes."),
        ("<think>a</think>Yes.</think>", "Yes."),
        ("<think>Is it `</think>`? It is.</think>Yes.", "Yes."),
        ("Hello.\n<think>a</think>\nYes.", "Hello.\n\nYes."),
        ("A ```json fence, a <parameter=a>\n</parameter> or a <think>?\n</think>\nYes.", "Yes."),
        ("One ` is odd.</think>Yes.", "Yes."),
        ("<|channel|>analysis<|message|>a<|channel|>final<|message|>Yes.", "Yes."),
        ("It is so. </think> Yes.", "Yes."),
        ("挨拶を返そう。</think>こんにちは。", "こんにちは。"),
        (
            "<|channel|>analysis<|message|>a<|end|>"
            "<|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
            "Yes.",
        ),
        ("<0xF0><0x9F><0x8D><0xA3>です<0x0A>ね", "🍣です\nね"),
    ],
)
def test_markup_is_taken_out(text, answer):
    assert outcome(text) == (answer, [])


@pytest.mark.parametrize(
    "text",
    [
        "It thinks between <think> and </think> and then answers.",
        "It writes <think>its plan</think>first.",
        'The closer is "</think>", as a rule.',
        "The closer is </think>",
        "思考は</think>で終わります。「</think>」です。",
        "So:\n```\n<think>\na\n</think>\n<0xC3><0xA9>\n```\nThat is all.",
        "Markers:\n- <think>\n- </think>\n- <|im_end|>",
        "<response><answer>3</answer></response>",
        '{"note": "a.</think>b"}',
        "Half of one, <0xE3><0x80>, and <0x41> stay.",
    ],
)
def test_a_marker_that_is_mentioned_stays(text):
    assert outcome(text) == (text, [])


def test_thinking_is_taken_back_only_if_it_was_shown():
    text = "Let me count.\n</think>\n3."
    kinds = [type(event) for event in stream(Gate(SPECS), text, 14)]
    assert kinds == [TextDelta, Retrying, ThinkingDelta, TextDelta]
    assert [type(event) for event in Gate(SPECS).feed(text)] == [ThinkingDelta, TextDelta]
    assert [type(event) for event in stream(Gate(SPECS, False), text, 14)] == [ThinkingDelta]


def test_plain_prose_is_passed_on_at_once():
    assert on_screen(Gate(SPECS).feed("It is 17 degrees")) == "It is 17 degrees"
