"""Scores on disk, one JSON object a line, so that a run can resume."""

import json
from dataclasses import asdict, fields
from pathlib import Path

from agent_cli.core.errors import ConfigError, StoreError
from agent_cli.evals.run import Score

FORMAT_VERSION = 1
_OPENING = b'{"eval_version":'


class SavedScores:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.scores: dict[str, Score] = {}
        """By fingerprint."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            self._read()
        except OSError as error:
            raise ConfigError(f"Cannot use {path}: {error.strerror}. Give another -o.") from error

    def add(self, fingerprint: str, score: Score) -> None:
        self.scores[fingerprint] = score
        record = {"eval_version": FORMAT_VERSION, "fingerprint": fingerprint, **asdict(score)}
        try:
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
        except OSError as error:
            raise StoreError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _read(self) -> None:
        with self.path.open("r+b") as file:
            for number, line in enumerate(file.readlines(), 1):
                is_ours = line.startswith(_OPENING) or _OPENING.startswith(line)
                if is_ours and not line.endswith(b"\n"):
                    # The run was killed while it wrote.
                    file.truncate(file.tell() - len(line))
                elif line.strip():
                    self._take(line, number)

    def _take(self, line: bytes, number: int) -> None:
        try:
            record = json.loads(line)
            if record["eval_version"] != FORMAT_VERSION:
                raise ConfigError(
                    f"{self.path} is from a newer agent. Upgrade, or give another -o."
                )
            score = Score(**{f.name: record[f.name] for f in fields(Score) if f.name in record})
            self.scores[record["fingerprint"]] = score
        except (ValueError, KeyError, TypeError) as error:
            raise ConfigError(
                f"{self.path}, line {number}, is not a saved score. Give another file to -o."
            ) from error
