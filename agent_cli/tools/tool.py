"""A tool, wherever it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_cli.backends.base import ToolSpec


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    read_only: bool = False

    @property
    def name(self) -> str:
        return self.spec.name

    @classmethod
    def from_function(cls, function: Callable[..., Any], **options: Any) -> "Tool":
        """`options` are the manifest's keys: `name`, `description`, `parameters` and so on."""
        raise NotImplementedError

    def fault_in(self, arguments: dict[str, Any]) -> str | None:
        """Short feedback for the model on missing, invalid or invented arguments. Runs nothing."""
        raise NotImplementedError
