"""Reading skills, and the files that they point to."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.core.skills import Skill
from agent_cli.personal.places import read_bounded, skill_files

_MAX_DESCRIPTION = 1024
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[\w-]{1,64}")
_REFERENCE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.(?:md|txt)\b", re.ASCII)


def load_skills(folders: Iterable[Path], warn: Callable[[str], None]) -> tuple[Skill, ...]:
    """Of two with one name, the later folder's wins. A faulty one costs only a warning."""
    skills = {}
    for file in skill_files(folders):
        try:
            skill = _read(file, warn)
            skills[skill.name.lower()] = skill
        except ConfigError as error:
            warn(f"Skipped the skill {file.parent.name}. {error}")
    return tuple(skills[name] for name in sorted(skills))


def references(file: Path, body: str) -> dict[str, Path]:
    """The texts in a skill's own folder that its body names, by the name that it uses."""
    folder = file.parent.resolve()
    named = {name: (folder / name).resolve() for name in _REFERENCE.findall(body)}
    return {
        name: path
        for name, path in named.items()
        if path.is_relative_to(folder) and path != file.resolve() and path.is_file()
    }


def texts_under(folder: Path) -> list[Path]:
    """Every file of these skills that may reach a prompt."""
    files = skill_files([folder])
    for file in files.copy():
        with suppress(ConfigError):
            files += references(file, read_bounded(file)).values()
    return files


def _read(file: Path, warn: Callable[[str], None]) -> Skill:
    text = read_bounded(file)
    front = _FRONT_MATTER.match(text)
    if front is None:
        raise ConfigError(
            f"{file} has no front matter. Start it with `name:` and `description:` lines, "
            "between two lines of ---."
        )
    fields = _fields(front[1], file)
    name, description = fields.get("name", file.parent.name), fields.get("description")
    if not isinstance(description, str) or not description.strip():
        raise ConfigError(f"{file} has no `description`. Add one that says when to use it.")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        name = re.sub(r"[^\w-]+", "-", file.parent.name)
        warn(f"The `name` in {file} cannot be a command, so it is /{name}. Write `name: {name}`.")
    description = " ".join(description.split())[:_MAX_DESCRIPTION]
    by_name_only = str(fields.get("disable-model-invocation")).lower() == "true"
    return Skill(name, description, file, text[front.end() :].strip(), by_name_only)


def _fields(front: str, file: Path) -> dict[str, Any]:
    import yaml

    # Every value stays text, so that a skill named `no` or `2024` keeps its name.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    # Other clients accept a colon in a description that has no quotes.
    mended = re.sub(r"^(description): +(?=[^|>\s].*: )", r"\1: >-\n  ", front, flags=re.MULTILINE)
    fault = "it is not a list of `key: value` lines"
    for text in (front, mended):
        try:
            if isinstance(fields := yaml.load(text, loader), dict):
                return fields
        except (yaml.YAMLError, RecursionError) as error:
            if text is front and (mark := getattr(error, "problem_mark", None)):
                fault = f"{getattr(error, 'problem', '')}, near line {mark.line + 2}"
    raise ConfigError(f"The front matter of {file} is not valid YAML: {fault}. Correct it.")
