"""A firm's staff records. The data is made up, and no call changes it."""

from datetime import date
from typing import Literal

PEOPLE = [
    {"name": "Elena Rossi", "email": "erossi@example.org", "team": "Design"},
    {"name": "Kwame Mensah", "email": "kmensah@example.org", "team": "Finance"},
    {"name": "山本 花子", "email": "hyamamoto@example.org", "team": "Legal"},
]
LEAVE = {"erossi@example.org": 17, "kmensah@example.org": 6, "hyamamoto@example.org": 23}
TEAMS = {"design": ("Olu Adeyemi", 4), "finance": ("Greta Lund", 7), "legal": ("Sam Ortiz", 9)}


def search_people(query: str) -> dict | None:
    """Search the staff directory by name."""
    hits = [person for person in PEOPLE if query.lower() in person["name"].lower()]
    return {"count": len(hits), "results": hits} if hits else None


def leave_balance(email: str) -> str:
    """How many days of holiday a person has left."""
    return f"{LEAVE[email]} days" if email in LEAVE else "No such address."


def team_details(team: str) -> dict | None:
    """The manager and floor of a team."""
    found = TEAMS.get(team.lower())
    return found and {"manager": found[0], "floor": found[1]}


def free_desks(day: date) -> dict:
    """How many desks are free on a day."""
    return {"day": str(day), "free": 40 + (day - date.today()).days * 3}


def order_laptop(email: str, size: Literal["small", "large"]) -> dict:
    """Order a new laptop for a person."""
    if email not in LEAVE:
        raise LookupError(f"{email} is not on the staff")
    return {"ordered": True, "reference": "PO-3318"}
