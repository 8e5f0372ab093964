"""Which read a message is about, judged from the words that it shares with their descriptions."""

from agent_cli.aids.links import SHORT_RESULTS
from agent_cli.core.messages import ToolResult
from agent_cli.core.values import scalars, stems, subject_stems, words_of
from agent_cli.tools.tool import Tool
from agent_cli.turn.view import TurnView


def pointed_to(turn: TurnView) -> Tool | None:
    """The unused read whose description has most of the message's words that no result covers."""
    covered = (words_for(turn, result) for result in turn.found)
    left = subject_stems(masked_question(turn)).difference(*covered)
    used = {result.call.name for result in turn.found}
    unused = [tool for tool in turn.reads if not (tool.is_builtin or tool.name in used)]
    wanted = called_in_vain(turn)
    ranks = [(len(subject_of(tool) & left), tool.name in wanted) for tool in unused]
    best = max(ranks, default=(0, False))
    return unused[ranks.index(best)] if best[0] and ranks.count(best) == 1 else None


def called_in_vain(turn: TurnView) -> set[str]:
    """The tools of the model's calls that led nowhere or lacked a value."""
    return {each.call.name for each in turn.stuck} | {each.call.name for each in turn.guessed}


def words_for(turn: TurnView, result: ToolResult) -> set[str]:
    """What a read was about, by its own description and by what it gave."""
    spec = turn.client.specs.get(result.call.name)
    about = [spec.description, *spec.parameters.get("properties", ())] if spec else []
    return stems(" ".join([result.call.name, *about, result.text[:SHORT_RESULTS]]))


def subject_of(tool: Tool) -> set[str]:
    """Less the opening verbs, since "find" or "tell" may open any message."""
    texts = (words_of(tool.name), tool.spec.description.partition("\n")[0])
    return subject_stems(" ".join(text.partition(" ")[2] or text for text in texts))


def masked_question(turn: TurnView) -> str:
    """The message without the values that drew the model to the tools that it has called."""
    question = turn.question.typed
    for result in turn.found:
        for _, value in scalars(result.call.arguments):
            question = question.replace(str(value), "X") if len(str(value)) > 1 else question
    return question
