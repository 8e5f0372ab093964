"""A skill: instructions for one kind of task, in the Agent Skills format."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path
    body: str
    by_name_only: bool = False
    """It is never chosen for a message."""
