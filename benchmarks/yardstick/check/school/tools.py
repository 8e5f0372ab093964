"""A school's office. The data is made up, and no call changes it."""

from datetime import date
from typing import Literal

PUPILS = {
    "S1184": {"name": "Amara Diallo", "class_code": "8C", "days_absent": 14},
    "S1239": {"name": "Jonas Weber", "class_code": "9A", "days_absent": 27},
    "S1352": {"name": "鈴木美咲", "class_code": "7F", "days_absent": 11},
}
CLASSES = {
    "8C": {"teacher": "Mr Halloran", "room": 216, "pupils": 29},
    "9A": {"teacher": "Ms Okafor", "room": 305, "pupils": 24},
    "7F": {"teacher": "Mrs Lindqvist", "room": 142, "pupils": 33},
}
LUNCHES = ["lasagne", "fish pie", "lentil curry", "risotto", "falafel"]


def lookup_student_id(name: str) -> str:
    """Get a student's id from their name."""
    wanted = name.lower().replace(" ", "")
    for student_id, pupil in PUPILS.items():
        if wanted and wanted in pupil["name"].lower().replace(" ", ""):
            return student_id
    raise LookupError(f"nobody named {name} is enrolled")


def get_student(student_id: str) -> dict:
    """Get a student's class and days absent this year."""
    return PUPILS.get(student_id, {"error": f"no student with id {student_id}"})


def get_class(class_code: str) -> dict:
    """Get a class's teacher, room and size."""
    return CLASSES.get(class_code.upper(), {"error": f"no class {class_code}"})


def lunch_menu(date_iso: str) -> str:
    """Get the canteen's main dish for a date."""
    ahead = (date.fromisoformat(date_iso) - date.today()).days
    if abs(ahead) > 30:
        raise ValueError("no menu is planned for that date")
    return LUNCHES[ahead % len(LUNCHES)]


def mark_attendance(student_id: str, status: Literal["present", "late", "absent"]) -> str:
    """Record a student's attendance for today."""
    return f"{PUPILS[student_id]['name']} marked {status}."
