"""A conversation: history, tools and a backend, one turn at a time."""

from collections.abc import Callable, Generator, Sequence

from agent_cli.backends.base import Backend
from agent_cli.events import Event
from agent_cli.messages import Message
from agent_cli.settings import Settings
from agent_cli.tools.runner import Runner
from agent_cli.turns import Turn


class Chat:
    """`settings`, `backend` and `runner` may be replaced between turns."""

    def __init__(
        self,
        backend: Backend,
        runner: Runner,
        settings: Settings,
        *,
        history: Sequence[Message] = (),
        on_message: Callable[[Message], None] | None = None,
    ) -> None:
        """`on_message` sees each message as it joins `history`, which holds no system message.

        A given history may lack results, after a crash; the chat adds them before it sends.
        """
        self.backend = backend
        self.runner = runner
        self.settings = settings
        self.history = list(history)
        self.on_message = on_message
        self.last_turn: Turn | None = None
        """Filled in as the turn goes, so it is there after an error or an interrupt too."""

    def send(
        self, prompt: str, *, images: Sequence[str] = (), dry_run: bool = False
    ) -> Generator[Event, None, None]:
        """Run one turn. However it ends, closing the generator included, history stays valid."""
        raise NotImplementedError

    def resume(self) -> Generator[Event, None, None]:
        """Go on with the unfinished turn at the end of `history`, from the results that it holds."""
        raise NotImplementedError

    def undo(self) -> list[Message]:
        """Remove the last turn from `history` and return its messages."""
        raise NotImplementedError

    def reset(self, history: Sequence[Message] = ()) -> None:
        raise NotImplementedError

    def compact(self) -> Generator[Event, None, None]:
        """Have the model summarise the turns so far, and send that in their place."""
        raise NotImplementedError

    def warm_up(self) -> None:
        """Load the model and have it read the prompt prefix, where that is free. It blocks."""
        raise NotImplementedError

    def context_use(self) -> tuple[int, int] | None:
        """Tokens used and the window, as of the last request. Makes no request."""
        raise NotImplementedError
