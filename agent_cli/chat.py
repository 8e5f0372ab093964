"""A conversation: history, tools and a backend, one turn at a time."""

from collections import deque
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from agent_cli.aids import files
from agent_cli.aids.names import active_aids, aids_on
from agent_cli.backends.base import Backend
from agent_cli.context.window import Context, last_turn_start
from agent_cli.core.errors import AgentError, ConfigError, ServerError
from agent_cli.core.events import ActionsReported, Event, TurnFinished
from agent_cli.core.history import lost_result, mended, results_of, unanswered_calls
from agent_cli.core.messages import Message, Summary, Waiting
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.model.summary import summarise
from agent_cli.tools.consent import is_known_read
from agent_cli.tools.runner import Runner
from agent_cli.turn import loop
from agent_cli.turn.aid import Aid
from agent_cli.turn.policy import choose_policy
from agent_cli.turn.state import TurnState
from agent_cli.turn.view import Memory, TurnView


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
        hand_back: Collection[str] = (),
    ) -> None:
        """`on_message` sees each message as it joins `history`, which holds no system message.

        A given history may lack results, after a crash; the chat adds them before it sends.
        A valid call to a tool in `hand_back` is not run: it ends the turn as a dry run does.
        """
        self.backend = backend
        self.runner = runner
        self.settings = settings
        self.history = mended(history)
        self.on_message = on_message
        self.hand_back = frozenset(hand_back)
        self.more_aids: list[type[Aid]] = []
        """They come before the usual ones."""
        self.last_turn: Turn | None = None
        """Filled in as the turn goes, so it is there after an error or an interrupt too."""
        self._context = Context()
        self._memory = Memory()
        self._view: TurnView | None = None

    def send(
        self,
        prompt: str,
        *,
        images: Sequence[str] = (),
        dry_run: bool = False,
        outside: bool = False,
    ) -> Generator[Event, None, None]:
        """Run one turn. However it ends, closing the generator included, history stays valid."""
        question = Message("user", prompt, images=tuple(images), outside=outside)
        return self._run(question, dry_run=dry_run)

    def resume(self, guesses: Sequence[Waiting] = ()) -> Generator[Event, None, None]:
        """Go on with the unfinished turn at the end of `history`, from the results in it."""
        return self._run(None, dry_run=False, guesses=guesses)

    @property
    def guesses(self) -> list[Waiting]:
        """The last turn's calls that still lack a value. The history does not hold them."""
        guessed = self._view.guessed if self._view else ()
        return [Waiting(each.call.name, each.call.arguments, each.parameter) for each in guessed]

    def undo(self) -> list[Message]:
        """Remove the last turn from `history` and return its messages."""
        start = last_turn_start(self.history)
        removed = self.history[start:]
        self._rewind(start)
        return removed

    def reset(self, history: Sequence[Message] = ()) -> None:
        self._rewind(0)
        self.history += mended(history)
        self.last_turn = None
        self._memory = Memory()

    def compact(self) -> Generator[Event, None, None]:
        """Have the model summarise the turns so far, and send that in their place."""
        self._answer_lost_calls()
        yield from summarise(self._client(Turn()))

    @property
    def summary(self) -> Summary | None:
        """What `compact` left. Setting it restores that in a resumed chat."""
        context = self._context
        return Summary(context.start, context.preamble[-1].content) if context.preamble else None

    @summary.setter
    def summary(self, summary: Summary | None) -> None:
        if summary is None or summary.length > len(self.history):
            self._context.replace_with(0, [])
        else:
            self._context.replace_with(summary.length, prompts.summary_messages(summary.text))

    def warm_up(self) -> None:
        """Load the model and have it read the prompt prefix, where that is free. It blocks."""
        client = self._client(Turn())
        if not self.backend.is_free(client.settings.model):
            return
        # Copies, since a turn may go on in another thread.
        client = replace(client, history=list(self.history), context=self._context.copy())
        if self._view and unanswered_calls(client.history):
            # A call waits for approval, and the turn's next request will begin with these.
            asked = max(at for at, message in enumerate(client.history) if message.tool_calls)
            client.history = client.history[:asked]
            client.prefill(self._view.strategy.request)
            return
        client.history = [*client.history, Message("user", prompts.WARM_UP)]
        # Aids that serve all may read files or ask the model, so they wait for a real message.
        view = TurnView(client, Memory(set(self._memory.hidden)), dry_run=True)
        aids = [kind(view) for kind in aids_on(client.aids) if kind.serves != "all"]
        deque(choose_policy(view, aids), maxlen=0)
        if view.small:
            # Asked in the first turn, these labels would push the prompt out of the cache.
            offered = (view.tools[spec.name] for spec in view.strategy.brief.offered)
            deque(view.opinions.sort_tools(offered), maxlen=0)
        # A question on the topic has had the chat read already, and the next turn asks it again.
        if not any(step.purpose == "topic" for step in client.turn.steps):
            client.prefill(view.strategy.request)

    def context_use(self) -> tuple[int, int] | None:
        """Tokens used and the window, as of the last request. Makes no request."""
        return self._context.use

    def _run(
        self, question: Message | None, *, dry_run: bool, guesses: Sequence[Waiting] = ()
    ) -> Generator[Event, None, None]:
        turn = self.last_turn = Turn(model=self.settings.model)
        client = self._client(turn)
        length = len(self.history)
        try:
            self._answer_lost_calls()
            length = len(self.history)
            self._begin(client, question, dry_run=dry_run)
            yield from self._finish(client, guesses, dry_run=dry_run)
        except AgentError as error:
            turn.status, turn.error = "error", str(error)
            turn.failed_request_id = error.request_id if isinstance(error, ServerError) else None
            yield from _reports(turn)
            raise
        finally:
            if dry_run:
                self._rewind(length)
                turn.calls = [result for result in turn.calls if result.outcome == "planned"]
        yield from _reports(turn)
        yield TurnFinished(turn)

    def _begin(self, client: Client, question: Message | None, *, dry_run: bool) -> None:
        choice = self.settings.tool_choice
        if choice not in ("auto", "none") and not (
            client.tools if choice == "required" else choice in client.tools
        ):
            names = ", ".join(client.tools) or "none"
            raise ConfigError(f"--tool-choice {choice} needs a tool that is on. On now: {names}.")
        if question is None:
            client.turn.calls = results_of(self.history[last_turn_start(self.history) :])
        elif dry_run:
            self.history.append(question)
        else:
            self._record(question)

    def _finish(
        self, client: Client, guesses: Sequence[Waiting], *, dry_run: bool
    ) -> Generator[Event, None, None]:
        record = self.history.append if dry_run else self._record
        view = self._view = TurnView(client, self._memory, dry_run, self.hand_back)
        view.take_up(guesses)
        with ExitStack() as stack:
            kinds = [*self.more_aids, *aids_on(client.aids)]
            made = [*files.aids_for(view), *(kind(view) for kind in kinds)]
            aids = [stack.enter_context(closing(aid)) for aid in made]
            policy = yield from choose_policy(view, aids)
            yield from loop.run(TurnState(view, self.runner, record), policy)

    def _client(self, turn: Turn) -> Client:
        tools = {
            name: replace(tool, read_only=True, is_vouched_for=True)
            if is_known_read(tool)
            else tool
            for name, tool in self.runner.toolbox.enabled.items()
        }
        aids = active_aids(self.settings)
        return Client(self.backend, self.settings, tools, self._context, self.history, turn, aids)

    def _record(self, message: Message) -> None:
        self.history.append(message)
        if self.on_message:
            self.on_message(message)

    def _answer_lost_calls(self) -> None:
        for call in unanswered_calls(self.history):
            self._record(Message.from_result(lost_result(call)))

    def _rewind(self, length: int) -> None:
        del self.history[length:]
        self._context.rewind(length)


def _reports(turn: Turn) -> list[ActionsReported]:
    return [ActionsReported(tuple(turn.actions))] if turn.actions else []
