"""A cinema's box office. The data is made up, and no call changes it."""

FILMS = {"Night Ferry": "f_204", "The Glass Orchard": "f_377", "海の灯": "f_512"}
DETAILS = {"f_204": (118, "15"), "f_377": (94, "PG"), "f_512": (131, "U")}
SHOWS = {"f_204": ("S81", "19:45"), "f_377": ("S46", "17:20"), "f_512": ("S29", "20:10")}
SEATS = {"S81": 53, "S46": 8, "S29": 76}
MEMBERS = {"M-7731": 1240, "M-2098": 365}


def lookupFilm(title: str) -> dict:
    """Look up a film's length and rating."""
    if title not in FILMS:
        raise LookupError(f"{title} is not showing")
    minutes, rating = DETAILS[FILMS[title]]
    return {"id": FILMS[title], "minutes": minutes, "rating": rating}


def nextShowing(filmId: str) -> dict:
    """When a film is next shown."""
    showing, start = SHOWS[filmId]
    return {"showingId": showing, "start": start}


def seatsLeft(showingId: str) -> int:
    """The number of unsold seats at a showing."""
    return SEATS[showingId]


def memberPoints(card: str) -> dict | None:
    """The loyalty points on a member's card."""
    return {"points": MEMBERS[card]} if card in MEMBERS else None


def holdSeats(showingId: str, count: int) -> str:
    """Reserve seats at a showing."""
    if showingId not in SEATS:
        raise LookupError("no such showing")
    return f"{count} seats held"
