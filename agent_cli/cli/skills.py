"""`agent skills`."""

from typing import Annotated

import typer

from agent_cli.cli.output import print_json, say
from agent_cli.cli.project import Project
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import shorten, with_tilde

app = typer.Typer(add_completion=False)


@app.command()
def skills(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List your skills, and this project's."""
    found = Project(personal=True).skills
    if as_json:
        print_json(
            [{"name": s.name, "description": s.description, "path": str(s.path)} for s in found]
        )
    elif found:
        rows = [
            (s.name, with_tilde(str(s.path.parents[1])), shorten(s.description, 100)) for s in found
        ]
        print_table(["Skill", "Folder", "Description"], rows)
    else:
        say("There are no skills. Put one in ~/.agents/skills/NAME/SKILL.md.")
