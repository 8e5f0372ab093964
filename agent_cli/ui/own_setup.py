"""The person's skills, AGENTS.md and facts, as they bear on an open chat."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_cli.backends.base import Backend
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.core.settings import Settings
from agent_cli.core.skills import Skill
from agent_cli.personal import memory
from agent_cli.ui.say import say


@dataclass
class OwnSetup:
    instructions: Sequence[tuple[Path, str]] = ()
    skills: tuple[Skill, ...] = ()
    _warned: set[str] = field(default_factory=set)

    def applied(self, settings: Settings, backend: Backend) -> Settings:
        """The facts are read afresh, and all is cut for the model's present window."""
        facts, standing = [], ""
        try:
            facts = memory.facts()
        except ConfigError as error:
            self._warn(str(error))
        if facts or self.instructions:
            from agent_cli.context.instructions import standing_text

            window = backend.window(settings.model, settings.sampling)
            standing = standing_text(self.instructions, facts, window, self._warn)
        return replace(settings, standing=standing, skills=self.skills)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            say(text, "warning")


def print_facts() -> None:
    from agent_cli.ui.text import one_line

    facts = memory.facts()
    for number, fact in enumerate(facts, 1):
        print(f"{number}. {one_line(fact)}")
    if not facts:
        say(label("no facts"))
