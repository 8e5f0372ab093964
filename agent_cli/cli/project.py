"""All that the working folder brings to a run. Whatever needs trust shares one question."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from agent_cli.backends.base import Backend
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.core.settings import Settings
from agent_cli.core.skills import Skill
from agent_cli.personal import places
from agent_cli.tools import mcp_config
from agent_cli.tools.lookup import as_found, still_trusted
from agent_cli.tools.trust import ProjectPart, TrustGate
from agent_cli.ui.own_setup import OwnSetup
from agent_cli.ui.questions import can_ask, confirm
from agent_cli.ui.say import say

_warn = partial(say, level="warning")


class Project:
    def __init__(self, *, tools: bool = True, personal: bool = False) -> None:
        """`personal` adds skills, AGENTS.md and the remembered facts."""
        self._personal = personal
        config = Path(mcp_config.FILE_NAME).absolute()
        self._configs = [as_found(config)] if tools and config.is_file() else []
        self._skills = _project_skills() if personal else []
        self._instructions = _project_instructions() if personal else []
        self.found = [*self._configs, *self._skills, *self._instructions]
        self.gate = TrustGate(confirm if can_ask() else None, self.found)

    def mcp_config(self, manifest: Path) -> Path | None:
        """./.mcp.json, if it is trusted and is not the manifest itself."""
        others = [each for each in self._configs if each.path != manifest]
        return next(iter(self._trusted(others)), None)

    @cached_property
    def skills(self) -> tuple[Skill, ...]:
        folders = [*places.own_skill_folders(), *self._trusted(self._skills)]
        if not folders:
            return ()
        from agent_cli.personal.skills import load_skills

        return load_skills(folders, _warn)

    @cached_property
    def own_setup(self) -> OwnSetup:
        texts = []
        for file in [*places.own_instructions(), *self._trusted(self._instructions)]:
            try:
                texts.append((file, places.read_bounded(file)))
            except ConfigError as error:
                _warn(label("skipped", name=file.name, error=error))
        return OwnSetup(texts, self.skills)

    def personalise(self, settings: Settings, backend: Backend) -> Settings:
        return self.own_setup.applied(settings, backend) if self._personal else settings

    def _trusted(self, found: Sequence[ProjectPart]) -> list[Path]:
        paths = []
        for each in found:
            try:
                if each in self._configs:
                    is_trusted = still_trusted(each.path, self.gate, found=True)
                else:
                    is_trusted = self.gate.admits(each)
            except ConfigError as error:
                _warn(label("skipped", name=each.path.name, error=error))
                continue
            if is_trusted:
                paths.append(each.path)
            else:
                _warn(label("not trusted", path=each.path))
        return paths


def _project_skills() -> list[ProjectPart]:
    own = [folder.resolve() for folder in places.own_skill_folders()]
    return [
        ProjectPart(
            folder,
            project,
            label("gives skills"),
            partial(_skill_names, folder),
            partial(_skill_texts, folder),
        )
        for project in places.project_folders()
        for folder in places.skill_folders(project)
        if folder.resolve() not in own and places.skill_files([folder])
    ]


def _skill_names(folder: Path) -> list[str]:
    return [", ".join(file.parent.name for file in places.skill_files([folder]))]


def _skill_texts(folder: Path) -> list[Path]:
    from agent_cli.personal.skills import texts_under

    return texts_under(folder)


def _project_instructions() -> list[ProjectPart]:
    return [
        ProjectPart(file, project, label("gives instructions"))
        for project in places.project_folders()
        for file in places.instructions_in(project)
        if file not in places.own_instructions()
    ]
