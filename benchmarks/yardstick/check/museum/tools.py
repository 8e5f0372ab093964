"""A museum's collection office. The data is made up, and no call changes it."""

from datetime import date

OBJECTS = {
    "OBJ-4410": {"title": "Harbour at Dusk", "year": 1887, "gallery": "G3"},
    "OBJ-2875": {"title": "Bronze Heron", "year": 1924, "gallery": "G8"},
    "OBJ-9036": {"title": "雪の松図", "year": 1765, "gallery": "G5"},
}
GALLERIES = {
    "G3": {"wing": "north", "humidity_pct": 47, "capacity": 120},
    "G8": {"wing": "east", "humidity_pct": 53, "capacity": 85},
    "G5": {"wing": "west", "humidity_pct": 56, "capacity": 65},
}


def search_catalogue(title: str) -> dict:
    """Search the collection by title."""
    wanted = title.strip().lower()
    hits = [
        {"id": key, "title": item["title"]}
        for key, item in OBJECTS.items()
        if wanted and wanted in item["title"].lower()
    ]
    return {"results": hits} if hits else {"error": "nothing matches"}


def fetch_object(object_id: str) -> dict:
    """Fetch an object's record: title, year made and gallery."""
    if object_id not in OBJECTS:
        raise KeyError(f"{object_id} is not an object id")
    return OBJECTS[object_id]


def gallery_status(gallery: str) -> dict | None:
    """A gallery's wing, humidity and capacity.

    Args:
        gallery: Its code, e.g. G1.
    """
    return GALLERIES.get(gallery.upper())


def visitor_count(day: str) -> dict:
    """The number of visitors on a past day, given as YYYY-MM-DD."""
    ago = (date.today() - date.fromisoformat(day)).days
    return {"visitors": 1308 + ago * 137 % 900} if 0 <= ago <= 180 else {"error": "no data"}


def move_object(object_id: str, to_gallery: str) -> str:
    """Have an object moved to another gallery."""
    if object_id not in OBJECTS or to_gallery.upper() not in GALLERIES:
        raise ValueError("unknown object or gallery")
    return f"{object_id} will be moved to {to_gallery.upper()}."


def set_gallery_open(gallery: str, is_open: bool) -> None:
    """Open or close a gallery to the public."""
    if gallery.upper() not in GALLERIES:
        raise ValueError("unknown gallery")
