"""The aids, in the order in which they are asked. `--no-aid NAME` switches one off."""

from collections.abc import Collection

from agent_cli.aids import files
from agent_cli.aids.arguments import Arguments
from agent_cli.aids.binding import Binding
from agent_cli.aids.dates import Dates
from agent_cli.aids.detours import Detours
from agent_cli.aids.faithfulness import Faithfulness
from agent_cli.aids.figures import Figures
from agent_cli.aids.identifiers import Identifiers
from agent_cli.aids.lookups import Lookups
from agent_cli.aids.menu import Menu
from agent_cli.aids.onward import Onward
from agent_cli.aids.relevance import Quotes, Relevance
from agent_cli.aids.repeats import Repeats
from agent_cli.aids.retry import Retry
from agent_cli.aids.skills import Skills
from agent_cli.aids.subjects import Subjects
from agent_cli.aids.topics import Topics
from agent_cli.aids.translations import Translations
from agent_cli.core.settings import Settings
from agent_cli.turn.aid import Aid

_CLASSES: tuple[type[Aid], ...] = (
    *(Skills, Dates, Topics, Menu, Quotes, Relevance, Arguments, Identifiers, Repeats),
    *(Lookups, Translations, Detours, Binding, Retry, Subjects, Onward, Faithfulness, Figures),
)
AIDS = {
    "recovery": "Run calls that were written as text.",
    "coercion": "Mend names and arguments where the meaning is certain.",
    "family": "Use the tool format that the model was trained on, and answer in a separate step.",
    "embeddings": "Search your files by meaning too, if the server has an embedding model.",
    **files.SUMMARIES,
    **{kind.name: kind.summary for kind in _CLASSES},
}
_NATIVE = frozenset({"recovery", "coercion", "repeats", "quotes", "menu", "skills"})


def active_aids(settings: Settings) -> frozenset[str]:
    return (_NATIVE if settings.calling == "native" else frozenset(AIDS)) - settings.aids_off


def aids_on(names: Collection[str]) -> list[type[Aid]]:
    return [kind for kind in _CLASSES if kind.name in names]
