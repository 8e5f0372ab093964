"""A food bank's office. The data is made up, and no call changes it."""

from typing import Literal

VOLUNTEERS = [
    {"badge": "V14", "fullName": "Moira Keane", "mobile": "07700 900412"},
    {"badge": "V27", "fullName": "Tariq Aziz", "mobile": "07700 900655"},
    {"badge": "V31", "fullName": "小林 舞", "mobile": "07700 900738"},
]
SHIFTS = {"V14": ("Tuesday", "Eastgate"), "V27": ("Friday", "Mill Lane"), "V31": ("Sunday", "Quay")}
DEPOTS = {"eastgate": ("08:30", "Len"), "mill lane": ("10:15", "Asha"), "quay": ("13:00", "Ron")}
PANTRY = {"rice": 46, "pasta": 72, "beans": 19, "米": 46}
PARCELS = {"P-881": "collected", "P-890": "packed", "P-902": "cancelled"}


def searchVolunteers(q: str) -> list[dict]:
    """Search the volunteers by name."""
    return [each for each in VOLUNTEERS if q.strip() and q.lower() in each["fullName"].lower()]


def nextShift(badge: str) -> dict:
    """A volunteer's next shift."""
    if badge.upper() not in SHIFTS:
        return {"error": "unknown badge"}
    return dict(zip(("day", "depot"), SHIFTS[badge.upper()], strict=True))


def depotInfo(depot: str) -> dict:
    """Opening time and keyholder of a depot."""
    return dict(zip(("opens", "keyholder"), DEPOTS[depot.lower()], strict=True))


def pantryLevel(food: str) -> str | None:
    """How much of a food is in the pantry."""
    return f"{PANTRY[food.lower()]} kg" if food.lower() in PANTRY else None


def parcelState(parcel: str) -> str | None:
    """Where a food parcel has got to."""
    return PARCELS.get(parcel.upper())


def recordDonation(food: str, kg: float) -> str:
    """Record food that was donated."""
    return f"Recorded {kg:g} kg of {food}."


def setParcel(parcel: str, state: Literal["packed", "collected", "cancelled"]) -> str:
    """Change a parcel's state."""
    return f"{parcel} is now {state}."
