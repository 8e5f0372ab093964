import io
import subprocess
import sys

import pytest
from rich.cells import cell_len

from agent_cli.core import events
from agent_cli.core.messages import Source, ToolCall, ToolResult
from agent_cli.core.turns import AidNote, Step, Turn
from agent_cli.ui.markdown.table_layout import lay_out
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import printable, strip_controls
from agent_cli.ui.trace import make_trace
from agent_cli.ui.trace.panels import PanelTrace
from agent_cli.ui.trace.plain_lines import PlainAnswer, Trace
from tests.terminal import Terminal

CALL = ToolCall("get_weather", {"city": "東京", "unit": "celsius"})
SOURCES = [Source("lease.pdf", 4), Source("売上.xlsx"), Source("lease.pdf", 3)]
TURN = [
    events.StepFinished(1, Step(1.1, "cold", output_tokens=9)),
    events.CallStarted(CALL),
    events.CallFinished(ToolResult(CALL, "ok", "晴れ", seconds=0.003)),
    events.StepFinished(2, Step(0.2, "warm", output_tokens=1)),
    events.AidActed(AidNote("grounding", "dropped", "長" * 90)),
    events.TextDelta("Sunny."),
    events.StepFinished(3, Step(0.8, "warm", output_tokens=5)),
    events.Notice("Check it.", "warning"),
    events.TurnFinished(Turn("answered", sources=SOURCES)),
]


def traced(*shown, **options):
    stream = io.StringIO()
    make_trace(stream, **options).follow(event for event in shown)
    return stream.getvalue().splitlines()


def panelled(*shown):
    stream = io.StringIO()
    PanelTrace(stream, None, show_thinking=False).follow(event for event in shown)
    return stream.getvalue().splitlines()


def test_plain_lines_have_the_documented_labels():
    step = Step(1.1, "cold", output_tokens=39, load_seconds=0.85, generation_seconds=39 / 160)
    assert traced(
        events.StepStarted(1, "cold"),
        events.TextDelta("not a trace"),
        events.StepFinished(1, step),
        events.CallStarted(CALL),
        events.CallFinished(ToolResult(CALL, "ok", '{"condition": "晴れ"}', seconds=0.003)),
    ) == [
        "loading the model…",
        "step 1 · cold · 1.10 s (load 0.85 s) · 39 tokens · 160 tok/s",
        '[Tool Call] get_weather(city="東京", unit="celsius")',
        '[Tool Result] {"condition": "晴れ"}   3 ms',
    ]


@pytest.mark.parametrize(
    ("load", "purpose", "caption"),
    [
        ("warm", "kind of message", "checking what you asked for"),
        (None, "answer", "writing the answer"),
        ("warm", "something new", "waiting for the model"),
        ("cold", "answer", "loading the model"),
    ],
)
def test_the_spinner_says_what_a_request_is_for(load, purpose, caption):
    trace, captions = Trace(io.StringIO(), None), []
    trace.wait = captions.append
    trace.show(events.StepStarted(1, load, purpose))
    assert captions[-1] == caption


def test_a_step_claims_only_what_the_server_said():
    step = Step(0.24, cost_usd=0.000255, balance_usd=4.5)
    assert traced(events.StepFinished(2, step)) == ["step 2 · 0.24 s · $0.000255 · balance $4.50"]


@pytest.mark.parametrize("show", [traced, panelled])
@pytest.mark.parametrize(
    ("outcome", "label"), [("failed", "failed"), ("refused", "refused"), ("rejected", "not run")]
)
def test_outcomes_differ_in_words_and_not_only_in_colour(show, outcome, label):
    assert f"[Tool Result] {label}" in show(events.CallFinished(ToolResult(CALL, outcome, "x")))[0]


def test_a_repair_is_a_line_in_a_pipe_and_a_word_in_a_border():
    started = events.CallStarted(ToolCall("add", {"a": 2}, repairs=('"2" became 2',)))
    assert traced(started)[1] == '  repaired: "2" became 2'
    top, _, _ = panelled(started)
    assert "[Tool Call] repaired" in top


def test_steps_go_in_the_border_of_their_call_or_under_the_answer(capsys):
    PanelTrace(sys.stdout, PlainAnswer(sys.stdout)).follow(event for event in TURN)
    assert capsys.readouterr().out.splitlines() == [
        "╭─ [Tool Call] step 1 · cold · 1.10 s · 9 tokens ─╮",
        '│ get_weather(city="東京", unit="celsius")        │',
        "╰─────────────────────────────────────────────────╯",
        "╭─ [Tool Result] 3 ms ────────────────────────────╮",
        "│ 晴れ                                            │",
        "╰─────────────────────────────────────────────────╯",
        "[Aid] grounding: " + "長" * 31 + "…",
        "",
        "Sunny.",
        "Warning: Check it.",
        "Sources: lease.pdf, pages 3, 4; 売上.xlsx",
        "steps 2–3 · warm 0.20 + 0.80 s · 6 tokens",
    ]


@pytest.mark.parametrize("show", [traced, panelled])
def test_a_read_that_an_aid_made_is_one_line_unless_it_found_something(show):
    call = ToolCall("find", {"id": 7}, added_by="leads")
    started = events.CallStarted(call)
    note = events.AidActed(AidNote("leads", "added", "An id is missing."))
    assert show(note, started, events.CallFinished(ToolResult(call, "ok", "[]", []))) == [
        "[Aid] leads: tried find(id=7), and found nothing."
    ]
    found = "".join(show(note, started, events.CallFinished(ToolResult(call, "ok", "0", 0))))
    assert (found.count("[Tool Call]"), found.count("[Tool Result]")) == (1, 1)
    assert found.count("[Aid] leads: An id is missing.") == 1


def test_the_reason_for_an_added_read_takes_no_row_of_its_own():
    call = ToolCall("find", {"id": 7}, added_by="leads")
    note = events.AidActed(AidNote("leads", "added", "長" * 90))
    lines = panelled(note, events.CallFinished(ToolResult(call, "ok", "0", 0)))
    assert (len(lines), set(map(cell_len, lines))) == (6, {80})
    assert lines[2].startswith("╰─ [Aid] leads: 長") and lines[2].endswith("… ─╯")


@pytest.mark.parametrize("quiet", [False, True])
def test_a_flag_on_the_answer_is_a_warning(quiet):
    flag = events.AidActed(AidNote("figures", "flagged", "No result holds 22."))
    assert traced(flag, quiet=quiet) == ["Warning: No result holds 22."]


def test_a_sum_of_tokens_says_when_a_step_has_no_count():
    steps = [Step(1, output_tokens=9), Step(2)]
    shown = panelled(*(events.StepFinished(n, step) for n, step in enumerate(steps, 1)))
    assert shown == ["steps 1–2 · 1.00 + 2.00 s · 9+ tokens"]


def test_the_name_of_a_row_is_never_broken():
    name = "hf.co/someone/a-long-model:Q4"
    rows = [[[(cell, "")] for cell in row] for row in [("Model", "Note"), (name, "word " * 9)]]
    for width in (40, 50):
        assert any(name in line for line in lay_out(rows, ["left", "left"], width))


def test_text_that_is_taken_back_is_no_fault_of_the_server():
    void = events.Retrying("That was thinking", 0, 0)
    assert traced(void) == []
    assert traced(events.TextDelta("Hm"), void, stream_answer=True) == [
        "That was thinking. The text above is discarded."
    ]


def test_figures_too_long_for_a_border_are_not_lost():
    steps = [events.StepFinished(number, Step(10, "warm")) for number in range(1, 9)]
    lines = panelled(*steps, events.CallStarted(CALL))
    assert lines[0].count("10.00") == 8
    assert lines[1].startswith("╭─ [Tool Call] ─")


@pytest.mark.parametrize("kind", [Trace, PanelTrace])
def test_quiet_keeps_only_the_warnings(kind):
    stream = io.StringIO()
    thought = events.ThinkingDelta("Hmm.")
    kind(stream, None, quiet=True).follow(event for event in (thought, *TURN))
    assert stream.getvalue() == "Warning: Check it.\n"


def test_progress_is_a_bar_that_leaves_no_mark():
    script = """if True:
        from agent_cli.core.events import Notice, Progress
        from agent_cli.ui.trace import make_trace
        with make_trace() as trace:
            trace.show(Progress("Reading files", 3, 2000))
            input()
            trace.show(Notice("Skipped scan.pdf."))
            trace.show(Progress("Reading files", 1999, 2000))
            trace.show(Progress("Reading files", 2000, 2000))
    """
    with Terminal(command=[sys.executable, "-c", script]) as terminal:
        terminal.child.setecho(False)
        terminal.wait("3 of 2,000")
        terminal.type("\r")
        assert (terminal.exit_code(), terminal.text) == (0, "Skipped scan.pdf.")


@pytest.mark.parametrize("show", [traced, panelled])
def test_outside_text_stays_text(show):
    shown = "\n".join(show(events.CallFinished(ToolResult(CALL, "ok", "[/oops] \x1b[2J :smile:"))))
    assert r"[/oops] \x1b[2J :smile:" in shown


def test_a_long_result_is_folded_in_an_aligned_panel():
    lines = panelled(events.CallFinished(ToolResult(CALL, "ok", "晴れ sunny " * 100_000)))
    assert len(lines) == 6
    assert "900,000 characters in all" in lines[-1]
    assert len(set(map(cell_len, lines))) == 1


def test_thinking_is_folded_unless_asked_for():
    thought = [events.ThinkingDelta("one\n"), events.ThinkingDelta("two")]
    assert traced(*thought) == ["[Thinking] 7 characters"]
    assert traced(*thought, show_thinking=True) == ["[Thinking] one", "two"]


def test_a_retry_disowns_the_text_before_it(capsys):
    shown = traced(events.TextDelta("Half"), events.Retrying("Lost.", 2, 1), stream_answer=True)
    assert shown == ["Warning: Retry 1 in 2.0 s: Lost. The text above is discarded."]
    assert capsys.readouterr().out == "Half\n"


def test_controls_are_spelled_out_or_removed():
    text = "a\x1b[31mb\x1b]0;title\x07c\r\x9b\u202ed\ud800\n\t語"
    assert printable(text) == r"a\x1b[31mb\x1b]0;title\x07c\r\x9b\u202ed\ud800" + "\n\t語"
    assert strip_controls(text) == "abcd\n\t語"


def test_a_table_in_a_pipe_has_one_aligned_line_a_row():
    stream = io.StringIO()
    print_table(["Name", "N"], [("東京", 10), ("a\nb", None)], right=["N"], stream=stream)
    assert stream.getvalue() == "Name   N\n東京  10\na b    -\n"


def test_a_pipe_needs_no_rich_and_survives_cp932():
    script = """if True:
        import sys
        from agent_cli.ui import questions, say, tables, text, trace
        text.tolerate_encoding()
        trace.make_trace(stream_answer=True)
        say.say("晴れ · 🎉")
        print([name for name in ("rich", "prompt_toolkit") if name in sys.modules])
    """
    done = subprocess.run(
        [sys.executable, "-c", script], env={"PYTHONIOENCODING": "cp932"}, capture_output=True
    )
    assert (done.stdout, done.stderr.decode("cp932")) == (b"[]\n", "晴れ - ?\n")


@pytest.mark.parametrize("show", [traced, panelled])
def test_dozens_of_test_questions_take_one_line(show):
    steps = [events.StepFinished(n, Step(0.5, purpose="test question")) for n in range(1, 61)]
    (line,) = show(*steps)
    assert "60" in line and "30.00 s" in line
