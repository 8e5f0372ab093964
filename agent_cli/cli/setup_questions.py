"""Set-up's side of the terminal."""

from contextlib import AbstractContextManager

from agent_cli.cli.output import say
from agent_cli.core.errors import ConfigError
from agent_cli.engine.dialogue import Dialogue, Update
from agent_cli.ui.questions import can_ask, confirm


def make_dialogue(*, yes: bool) -> Dialogue:
    def require_consent(question: str) -> None:
        if yes:
            say(f"{question} Yes, by --yes.")
        elif not can_ask():
            raise ConfigError(
                f"{question} There is no terminal to ask at: add --yes to agree, "
                "or name a server that is ready with --host."
            )
        elif not confirm(question):
            raise ConfigError(
                "Nothing was downloaded. Run this again to be asked again, choose a model with "
                "`agent pull NAME`, or name a server with --host."
            )

    return Dialogue(say, require_consent, _progress)


def _progress(label: str) -> AbstractContextManager[Update]:
    from agent_cli.ui.progress import progress_bar

    say(label)
    return progress_bar(label)
