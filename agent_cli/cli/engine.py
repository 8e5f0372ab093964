"""`agent engine`: the Ollama that we started."""

import typer

from agent_cli.cli.output import say
from agent_cli.engine import process
from agent_cli.engine.dialogue import exclusively
from agent_cli.engine.ports import is_listening

NOT_RUNNING = "The engine is not running. Any command that needs it starts it."

app = typer.Typer(add_completion=False, subcommand_metavar="[COMMAND]")


@app.callback(invoke_without_command=True)
def engine(context: typer.Context) -> None:
    """Show or stop the Ollama that agent started."""
    if context.invoked_subcommand is None:
        status()


@app.command()
def status() -> None:
    """Say whether the engine runs, and where."""
    started = process.running()
    if started is None:
        print(NOT_RUNNING)
        return
    state = "running" if is_listening(started.host) else "starting"
    print(f"The engine is {state} at {started.host} (pid {started.pid})")
    print(f"Program: {started.program}\nModels:  {started.models}\nLog:     {process.log_path()}")


@app.command()
def stop() -> None:
    """Stop the engine. An Ollama that you started yourself is left alone."""
    started = process.running()
    if started is None:
        print(NOT_RUNNING)
        return
    with exclusively("engine", say):
        process.stop(started)
    print(f"Stopped the engine at {started.host}")
