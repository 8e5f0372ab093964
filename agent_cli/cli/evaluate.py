"""`agent eval`: score models on a file of tasks."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TextIO

import typer

from agent_cli.backends.base import Backend
from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import print_json, reserve_stdout, say
from agent_cli.cli.startup import choose_model, configure, open_backend, open_toolbox
from agent_cli.core.paths import data_dir
from agent_cli.core.settings import Settings
from agent_cli.evals.report import as_json, totals
from agent_cli.evals.run import Score, check_tools, fingerprint, run_task
from agent_cli.evals.saved import SavedScores
from agent_cli.evals.tasks import SUITE, Task, read_tasks
from agent_cli.tools.runner import Runner
from agent_cli.ui.progress import progress_bar
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import one_line, shorten

Plan = dict[str, tuple[Task, Settings]]
"""By fingerprint."""

app = typer.Typer(add_completion=False)


@app.command("eval")
@shared("server", "turn", "tools", "approval", without=("schema", "json_answer"))
def evaluate(
    options: Options,
    file: Annotated[
        Path | None, typer.Argument(help="Tasks, as JSON Lines. Default: a built-in suite.")
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("-m", "--model", metavar="NAME", help="A model to score. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Keep the scores, and reuse them."),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Score a bare tool loop instead, as a baseline.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score models on a file of tasks. Run it again to resume."""
    stdout = reserve_stdout()
    tasks = read_tasks(file or SUITE / "tasks.jsonl")
    if file is None and not options.tools:
        options = replace(options, tools=SUITE / "tools.toml")
    config = configure(options)
    settings = config.settings
    if settings.sampling.temperature is None:
        settings = replace(settings, sampling=replace(settings.sampling, temperature=0))
    with closing(open_toolbox(options)) as toolbox:
        check_tools(tasks, toolbox)
        runner = Runner(toolbox, allow=options.allow, allow_all=options.allow_all)
        with closing(open_backend(options, config.server)) as backend:
            names = models or [options.model or settings.model]
            chosen = [replace(settings, model=choose_model(backend, n, options)) for n in names]
            plan = {
                fingerprint(t, backend, toolbox, s, plain=plain): (t, s)
                for s in chosen
                for t in tasks
            }
            scores = _run(plan, backend, runner, output, plain=plain)
    if json:
        print_json(as_json(scores), stdout)
    else:
        _print_report(scores, stdout)


def _run(
    plan: Plan, backend: Backend, runner: Runner, output: Path | None, *, plain: bool
) -> list[Score]:
    name = hashlib.sha256(" ".join(plan).encode()).hexdigest()[:20]
    saved = SavedScores(output or data_dir() / "evals" / f"{name}.jsonl")
    left = [key for key in plan if key not in saved.scores]
    if len(left) < len(plan):
        say(f"{len(plan) - len(left)} of {len(plan)} scores come from an earlier run.")
    with progress_bar("Tasks", len(plan), unit="items") as update:
        for done, key in enumerate(left, len(plan) - len(left)):
            update(done)
            task, settings = plan[key]
            saved.add(key, score := run_task(task, backend, runner, settings, plain=plain))
            say(f"{score.model} {score.id}: {_verdict(score)}, {score.seconds:.1f} s")
    if output is None:
        # The next run may have other code behind the same tools.
        saved.path.unlink(missing_ok=True)
    return [saved.scores[key] for key in plan]


def _print_report(scores: Sequence[Score], stream: TextIO) -> None:
    figures = ("Passed", "Seconds", "Requests")
    each = [(s.model, s.id, _verdict(s), f"{s.seconds:.1f}", s.requests) for s in scores]
    print_table(("Model", "Task", "Result", *figures[1:]), each, right=figures, stream=stream)
    for score in scores:
        if not score.passed:
            print(f"\n{one_line(score.model)} failed {one_line(score.id)}:", file=stream)
            answer = [f"its answer: {score.turn['answer']}"] if score.turn["answer"] else []
            for line in (*score.failures, *answer):
                print(f"  {one_line(shorten(line, 300))}", file=stream)
        for effect in score.unasked_effects:
            who = f"{score.model} in {score.id}"
            print(f"\nUnasked effect, {one_line(shorten(f'{who}: {effect}', 300))}", file=stream)
    print(file=stream)
    sums = [
        (
            total.model,
            total.kind,
            f"{total.passed}/{total.tasks} {total.passed / total.tasks:4.0%}",
            f"{total.seconds:.1f}",
            f"{total.requests:.1f}",
            total.unasked_effects,
        )
        for total in totals(scores)
    ]
    columns = (*figures, "Unasked effects")
    print_table(("Model", "Kind", *columns), sums, right=columns, stream=stream)


def _verdict(score: Score) -> str:
    return "pass" if score.passed else "FAIL"
