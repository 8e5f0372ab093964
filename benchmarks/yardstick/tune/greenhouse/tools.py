"""A market garden's greenhouses. The data is made up, and no call changes it."""

from datetime import date

CROPS = {"tomato": "B7", "basil": "B2", "strawberry": "B9", "cucumber": "B4"}
BEDS = {
    "B7": {"crop": "tomato", "plants": 140, "probe": "PR-61"},
    "B2": {"crop": "basil", "plants": 380, "probe": "PR-15"},
    "B9": {"crop": "strawberry", "plants": 225, "probe": "PR-88"},
    "B4": {"crop": "cucumber", "plants": 96, "probe": "PR-33"},
}
READINGS = {"PR-61": (42, 23.5), "PR-15": (57, 21.8), "PR-88": (29, 18.4), "PR-33": (66, 24.7)}


def crop_locations() -> dict:
    """Every crop, with the bed that it grows in."""
    return CROPS


def bed_info(bed: str) -> dict | str:
    """A bed's crop, number of plants and soil probe.

    Args:
        bed: A bed code like B1.
    """
    return BEDS.get(bed.upper(), "No such bed.")


def probe_reading(probe_id: str) -> str:
    """The latest soil moisture and temperature from a probe."""
    if probe_id not in READINGS:
        raise ValueError(f"probe {probe_id!r} is not registered")
    moisture, temperature = READINGS[probe_id]
    return f"moisture {moisture}%, temperature {temperature} C"


def harvest_log(day: str) -> str:
    """The total weight picked on a day.

    Args:
        day: An ISO date.
    """
    ago = (date.today() - date.fromisoformat(day)).days
    return f"{71 + ago * 13 % 50} kg" if 0 <= ago <= 60 else "No results for that day."


def irrigation(bed: str, minutes: int = 10) -> str:
    """Turn on the water for a bed."""
    if bed.upper() not in BEDS:
        raise ValueError(f"unknown bed {bed!r}")
    return f"Watering {bed.upper()} for {minutes} minutes."
