"""A vet's clinic, with made-up data. It checks that the aids carry over: never tune on it."""

from typing import Literal

Day = Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]

PATIENTS = {
    "P-117": {"species": "cat", "weight_kg": 4.2, "medicine": "Amoxicillin"},
    "P-204": {"species": "dog", "weight_kg": 31, "medicine": "Meloxicam"},
}
APPOINTMENTS = {
    "V3310": {"patient": "P-117", "state": "confirmed", "room": 2},
    "V3311": {"patient": "P-204", "state": "postponed", "room": 5},
}
MEDICINES = {"amoxicillin": {"price": 14, "packs": 120}, "meloxicam": {"price": 23, "packs": 58}}


def find_patient(patient_id: str) -> dict | str:
    """Find an animal's record: species, weight and current medicine.

    Args:
        patient_id: For example P-100.
    """
    return PATIENTS.get(patient_id, "No such patient.")


def get_appointment(appointment_id: str) -> dict:
    """Get an appointment: its patient, state and room.

    Args:
        appointment_id: For example V1000.
    """
    return APPOINTMENTS[appointment_id]


def medicine_details(name: str) -> dict:
    """The price of a medicine, and the packs on the shelf."""
    if name.lower() not in MEDICINES:
        raise LookupError(f"{name} is not stocked")
    return MEDICINES[name.lower()]


def opening_hours(day: Day) -> str:
    """When the clinic is open on a day of the week."""
    return {"Saturday": "9:30 to 13:00", "Sunday": "closed"}.get(day, "8:15 to 18:00")


def send_reminder(appointment_id: str) -> str:
    """Send the owner a text message about an appointment."""
    return f"Reminder sent for {APPOINTMENTS[appointment_id]['patient']}."
