"""A front desk's tools, and a scripted small model that labels each message as it is told."""

import json

import pytest

from agent_cli.tools.tool import Tool
from tests.labels import label_for

READS = {
    *("find_guest", "get_booking", "get_room", "get_stock", "get_status", "get_tide"),
    *("last_error", "count", "convert", "sales"),
}


def find_guest(name: str):
    """Find a guest's booking."""
    return {"name": name, "booking_id": "BK-7"} if name == "Marta Kowal" else None


def get_booking(booking_id: str):
    """Get a booking's room and balance."""
    return {"BK-7": {"room": "R-204", "balance": 412}, "BK-8": {"balance": 935}}[booking_id]


def get_room(room: str):
    """Get the view of a room, such as R-100."""
    return {"view": "harbour"} if room == "R-204" else None


def check_out(booking_id: str, late: bool = False):
    """Close a booking."""
    if booking_id != "BK-7":
        raise LookupError("the booking is closed")


DESK = [
    *(Tool.from_function(read, read_only=True) for read in (find_guest, get_booking, get_room)),
    Tool.from_function(check_out),
]


@pytest.fixture
def small(talk):
    def start(*replies, intent="lookup", tools=DESK, off=(), size="3B", kind=None, **options):
        waiting = list(replies)
        kind = kind or {"order": "command", "remark": "statement"}.get(intent, "question")

        def respond(body):
            if label := label_for(body, kind=kind, intent=intent, reads=READS):
                return label
            reply = waiting.pop(0) if waiting else None
            return json.dumps(reply) if isinstance(reply, dict) else reply

        script = {"responder": respond, "size": size}
        return talk(tools=tools, script=script, aids_off=frozenset(off), **options)

    return start


@pytest.fixture
def desk():
    return DESK
