"""One turn. The loop knows no model's size, no file and no wire format, and prints nothing."""

from agent_cli.model.client import Work
from agent_cli.turn.moves import Calls
from agent_cli.turn.policy import Policy
from agent_cli.turn.state import TurnState
from agent_cli.turn.waiting import question_for_value, waiting_call


def run(turn: TurnState, policy: Policy) -> Work[None]:
    """Ask for a move and run its calls, until there is an answer."""
    move = (yield from waiting_call(policy.view)) or (yield from policy.next_move())
    while isinstance(move, Calls):
        if move.is_a_step and turn.is_at_limit:
            move = yield from policy.conclude(turn.rounds)
            break
        calls = yield from policy.check_calls(move)  # the aids, then the rule for actions
        if planned := turn.handed_back(calls):  # a dry run, or a client's own tool
            return (yield from turn.plan(planned))
        yield from turn.run_round(move, calls)  # approval, then one result for each call
        move = yield from policy.next_move()
    ending = question_for_value(policy.view, move) or (yield from policy.check_answer(move))
    yield from turn.finish(ending)
