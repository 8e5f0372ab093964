"""A hotel's front desk. The data is made up, and no call changes it."""

from datetime import date
from typing import Literal

GUESTS = {"Marta Kowalski": "BK-7741", "Daniel Osei": "BK-7758", "山田花子": "BK-7790"}
BOOKINGS = {
    "BK-7741": {"room": "R-204", "nights": 3, "balance_eur": 412},
    "BK-7758": {"room": "R-311", "nights": 6, "balance_eur": 935},
    "BK-7790": {"room": "R-108", "nights": 2, "balance_eur": 268},
}
ROOMS = {
    "R-204": {"view": "courtyard", "size_m2": 27, "rate_eur": 139},
    "R-311": {"view": "harbour", "size_m2": 44, "rate_eur": 215},
    "R-108": {"view": "garden", "size_m2": 19, "rate_eur": 124},
}


def find_guest(name: str) -> dict | None:
    """Find a guest by name and return their booking id."""
    for guest, booking_id in GUESTS.items():
        if name.strip() and name.lower().replace(" ", "") in guest.lower().replace(" ", ""):
            return {"name": guest, "booking_id": booking_id}
    return None


def get_booking(booking_id: str) -> dict:
    """Get a booking's room, nights and unpaid balance."""
    if booking_id not in BOOKINGS:
        raise LookupError(f"No booking {booking_id}")
    return BOOKINGS[booking_id]


def get_room(room: str) -> dict:
    """Get a room's view, size and nightly rate.

    Args:
        room: The room number, such as R-100.
    """
    return ROOMS[room]


def count_vacancies(day: date) -> dict:
    """Count the free rooms on a date."""
    ahead = (day - date.today()).days
    if not 0 <= ahead <= 365:
        raise ValueError("The calendar covers only the coming year")
    return {"free_rooms": 36 + ahead * 7 % 23}


def check_out(room: str) -> str:
    """Check the guest out of a room and close the bill."""
    if room not in ROOMS:
        raise LookupError(f"No room {room}")
    return f"{room} is checked out."


def order_housekeeping(room: str, service: Literal["towels", "cleaning", "minibar"]) -> dict:
    """Send housekeeping to a room."""
    if room not in ROOMS:
        raise LookupError(f"No room {room}")
    return {"ordered": service, "room": room}
