"""`agent batch`: many prompts, unattended."""

import gc
import os
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

import typer

from agent_cli.batch.backlog import Backlog
from agent_cli.batch.csv_rows import Columns
from agent_cli.batch.journal import BatchJournal, journal_path
from agent_cli.batch.output_file import check_output, resume_output
from agent_cli.batch.rows import STDIN, BatchRow
from agent_cli.batch.tally import CutOff, Report, RowFinished, Tally
from agent_cli.batch.workers import Batch
from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import EXIT_CODES, print_json, reserve_stdout, say
from agent_cli.cli.startup import choose_model, configure, open_backend, open_toolbox, warn
from agent_cli.config import Config
from agent_cli.core.errors import ConfigError
from agent_cli.core.events import Notice, Retrying
from agent_cli.tools.job import any_running
from agent_cli.ui.progress import progress_bar
from agent_cli.ui.text import count, format_call, format_usd, one_line, shorten

RETRIES = 6
"""More than in a chat: nobody is waiting, and among thousands of requests some have bad luck."""
SECONDS_FOR_TOOLS = 3.0

app = typer.Typer(add_completion=False)


@app.command()
@shared("server", "model", "turn", "tools", "approval")
def batch(
    options: Options,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="One prompt a line, or CSV or JSON Lines with id and prompt. Default: stdin."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write here, and resume from here."),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="At most N requests at once. Default: 1.")
    ] = None,
    rpm: Annotated[
        float | None, typer.Option(metavar="N", help="At most N requests a minute.")
    ] = None,
    prompt_column: Annotated[
        str, typer.Option(metavar="NAME", help="The column or JSON key that holds the prompt.")
    ] = Columns.prompt,
    id_column: Annotated[
        str, typer.Option(metavar="NAME", help="The column or JSON key that holds the id.")
    ] = Columns.id,
) -> None:
    """Answer many prompts, one JSON object each. Run it again with the same -o to resume."""
    # Start-up put off garbage collection, which a long run needs.
    gc.set_threshold(2000)
    if file is None and os.isatty(0):
        raise ConfigError("Name a file of prompts, or pipe them in: agent batch FILE -o OUT.jsonl")
    file = file or STDIN
    results = reserve_stdout()
    config = configure(options, concurrency=concurrency, rpm=rpm)
    output = None if str(output) == "-" else output
    with ExitStack() as resources:
        backlog = resources.enter_context(closing(Backlog(file, Columns(prompt_column, id_column))))
        for remark in sorted(backlog.remarks):
            warn(remark)
        if output:
            check_output(output, file)
        journal = resources.enter_context(closing(BatchJournal(output and journal_path(output))))
        if output:
            results = resources.enter_context(resume_output(output, backlog, journal))
        if backlog.done_before == backlog.total:
            say(f"Nothing to do: {output} already holds {count(backlog.total, 'row')}.")
            return
        job = _prepare(options, config, backlog, journal, resources)
        tally = _run(job, results, resumable=output is not None)
    if tally.stopped_by:
        raise tally.stopped_by
    raise typer.Exit(EXIT_CODES[tally.worst])


def _prepare(
    options: Options, config: Config, backlog: Backlog, journal: BatchJournal, resources: ExitStack
) -> Batch:
    server = config.server if "retries" in config.given else replace(config.server, retries=RETRIES)
    toolbox = resources.enter_context(closing(open_toolbox(options)))
    for tool in toolbox.enabled.values():
        if tool.approval == "ask" and not (options.allow_all or tool.name in options.allow):
            warn(f"A batch never asks, so {tool.name} is refused. --allow {tool.name} approves it.")
    backend = resources.enter_context(closing(open_backend(options, server)))
    settings = replace(config.settings, model=choose_model(backend, config.settings.model, options))
    return Batch(backlog, journal, backend, toolbox, settings, options.allow, options.allow_all)


def _run(job: Batch, results: TextIO, *, resumable: bool) -> Tally:
    tally, backlog, started = Tally(), job.backlog, time.monotonic()
    try:
        with progress_bar("Rows", backlog.total, unit="items") as update:
            update(backlog.done_before)
            for row, report in job.run(partial(print_json, file=results)):
                tally.add(report)
                if tally.stopped_by:
                    job.stop()
                _show(row, report)
                update(backlog.done_before + tally.rows.total())
    finally:
        job.stop()
        if resumable and any_running():
            say("Waiting a moment for the tools that are running.")
            job.let_tools_finish(SECONDS_FOR_TOOLS)
        _summarise(tally, backlog, time.monotonic() - started, resumable=resumable)
    return tally


def _show(row: BatchRow, report: Report) -> None:
    label = f"Row {shorten(one_line(str(row.id)), 60)}"
    if isinstance(report, Retrying):
        say(f"{label}: {report.reason}. Retry {report.attempt} in {report.seconds:.1f} s.")
    elif isinstance(report, CutOff):
        call = shorten(format_call(report.call), 300)
        warn(f"{label}: {call} was cut off while it ran, and may have taken effect. Check it.")
    elif isinstance(report, Notice) and report.level == "warning":
        warn(f"{label}: {report.text}")
    elif isinstance(report, RowFinished) and report.error:
        say(f"{label}: {report.turn.error}", "error")


def _summarise(tally: Tally, backlog: Backlog, seconds: float, *, resumable: bool) -> None:
    left = backlog.total - backlog.done_before - tally.rows.total()
    counts = {
        "done before": backlog.done_before,
        "at the step limit": tally.rows["step_limit"],
        "lacking a value": tally.rows["needs_input"],
        "failed": tally.rows["error"],
        "not finished": left,
    }
    rows = [f"{tally.rows['answered']:,} answered"]
    rows += [f"{number:,} {what}" for what, number in counts.items() if number]
    say(f"{count(backlog.total, 'row')}: {', '.join(rows)}.")
    use = [
        count(tally.requests, "request"),
        tally.retries and f"{tally.retries:,} retried",
        tally.cut_off and f"{count(tally.cut_off, 'call')} cut off",
        f"{tally.input_tokens:,} tokens in, {tally.output_tokens:,} out",
        tally.cost_usd is not None and format_usd(tally.cost_usd),
        tally.balance_usd is not None and f"balance {format_usd(tally.balance_usd)}",
        f"{seconds:.1f} s",
    ]
    say(" · ".join(str(part) for part in use if part))
    if resumable and (left or tally.rows["error"]):
        say("Run the same command again to do the rest.")
