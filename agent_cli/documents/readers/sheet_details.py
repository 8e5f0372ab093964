"""What a sheet shows or hides beyond its values. Each workbook format fills in the same record."""

from dataclasses import dataclass, field

from agent_cli.documents.content import Block, Cell, cell_text
from agent_cli.documents.readers.cell_formats import shown_by

Place = tuple[int, int]
"""A row and a column, from 0."""


@dataclass
class Details:
    rows: list[list[Cell]]
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    struck: list[Place] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    comments: list[tuple[Place, str]] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)

    def get(self, place: Place) -> Cell:
        row, column = place
        return (
            self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else ""
        )

    def put(self, place: Place, cell: Cell) -> None:
        row, column = place
        self.rows += ([] for _ in range(row + 1 - len(self.rows)))
        self.rows[row] += [""] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = cell

    def format(self, place: Place, code: str) -> None:
        value, show = self.get(place), shown_by(code)
        if show and isinstance(value, int | float) and not isinstance(value, bool):
            self.put(place, show(value))

    def notes(self) -> list[str]:
        """Hidden rows are kept, since a filter that was left on hides real records."""
        rows = [
            str(at + 1) for at in self.hidden_rows if at < len(self.rows) and any(self.rows[at])
        ]
        columns = [
            _letters(at)
            for at in self.hidden_columns
            if any(row[at] != "" for row in self.rows if at < len(row))
        ]
        struck = [_name(place) for place in self.struck if self.get(place) != ""]
        uncalculated = [_name(place) for place in self.uncalculated]
        found = (
            ("row", rows, "hidden, and counted all the same"),
            ("column", columns, "hidden, and read all the same"),
            ("cell", struck, "struck out, and counted all the same"),
            (
                "formula",
                uncalculated,
                "empty, as never calculated; recalculate the file and save it",
            ),
        )
        return [f"{_listed(noun, names)} {state}" for noun, names, state in found if names]

    def comment_blocks(self, sheet: str) -> list[Block]:
        blocks = []
        for place, text in self.comments:
            row = self.rows[place[0]] if place[0] < len(self.rows) else []
            about = dict.fromkeys(
                [*filter(None, map(cell_text, row[:2])), cell_text(self.get(place))]
            )
            where = " ".join([sheet, _name(place), f"({', '.join(filter(None, about))[:120]})"])
            blocks.append(Block(f"Note on {where.removesuffix(' ()')}: {' '.join(text.split())}"))
        return blocks


def _listed(noun: str, names: list[str]) -> str:
    if len(names) == 1:
        return f"{noun} {names[0]} is"
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"{noun}s {', '.join(names[:3])}{more} are"


def _name(place: Place) -> str:
    return f"{_letters(place[1])}{place[0] + 1}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
