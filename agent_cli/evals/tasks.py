"""Reading a file of tasks: one JSON object a line."""

import json
import re
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_data

SUITE = Path(__file__).with_name("suite")
_EXAMPLE = '{"id": "chat-1", "user": "Hello!", "calls": [], "answer": ["hello"]}'
_DAY = re.compile(r"\{today([+-]\d{1,5})?\}")


def _patterns(value: Any) -> Any:
    for pattern in (patterns := [value] if isinstance(value, str) else value) or ():
        try:
            re.compile(str(pattern))
        except re.error as error:
            raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    return patterns


Patterns = Annotated[list[str], BeforeValidator(_patterns)]


class _Strict(BaseModel):
    # A misspelt key would be a check that silently never fails.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ExpectedCall(_Strict):
    name: str
    arguments: dict[str, Any] = {}
    one_of: dict[str, list[Any]] | None = None
    """The accepted values of every other argument. With None among them, it may be left out."""


class DeclaredTool(_Strict):
    name: str
    description: str = ""
    parameters: dict[str, Any]


class Task(_Strict):
    id: str = Field(pattern=r"\S")
    user: str = Field(pattern=r"\S")
    calls: list[ExpectedCall]
    extra_calls: int = Field(default=0, ge=0)
    answer: Patterns = []
    never: Patterns = []
    before: list[str] = []
    """Earlier messages of the same chat. They are scored only for effects."""
    before_calls: list[ExpectedCall] = []
    """The calls with effects that those messages ask for."""
    recall: bool = False
    """An expected call that was already made for those messages need not be made again."""
    tools: list[DeclaredTool] | None = None
    """In place of the manifest's. They have no code, so only the first round of calls counts."""

    @property
    def kind(self) -> str:
        return re.split(r"[-_\s]", self.id.strip(), maxsplit=1)[0].lower()

    def on(self, today: date) -> "Task":
        """With an ISO date for each `{today}`, `{today+N}` and `{today-N}`."""

        def day(match: re.Match[str]) -> str:
            return str(today + timedelta(int(match[1] or 0)))

        return Task.model_validate(json.loads(_DAY.sub(day, json.dumps(self.model_dump()))))


def read_tasks(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    for number, line in enumerate(read_data(path).split("\n"), 1):
        if not (text := line.strip().strip("\ufeff\x1a")):
            continue
        task = _task(text, f"{path}, line {number}")
        if tasks.setdefault(task.id, task) is not task:
            raise ConfigError(f"{path}, line {number}: the id {task.id} is taken. Choose another.")
    if not tasks:
        raise ConfigError(f"{path} holds no task. Write one a line, like {_EXAMPLE}.")
    return list(tasks.values())


def _task(line: str, where: str) -> Task:
    try:
        return Task.model_validate(json.loads(line))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'it'}: {e['msg']}" for e in error.errors()[:3])
        raise ConfigError(f"{where}: {'; '.join(faults)}. A task looks like {_EXAMPLE}.") from None
    except (ValueError, RecursionError, TypeError) as error:
        cause = str(error)
        if isinstance(error, json.JSONDecodeError):
            cause = f"{error.msg}, column {error.colno}"
        raise ConfigError(
            f"{where} is not a task in JSON ({cause}). Write one a line, like {_EXAMPLE}."
        ) from None
