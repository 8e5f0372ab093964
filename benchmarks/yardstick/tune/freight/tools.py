"""A haulier's dispatch office. The data is made up, and no call changes it."""

from datetime import date
from typing import Literal

SHIPMENTS = {
    "SH-20418": {"to": "Lyon", "weight_kg": 1840, "truck": {"id": "TK-12"}},
    "SH-20455": {"to": "Gdansk", "weight_kg": 675, "truck": {"id": "TK-31"}},
    "SH-20502": {"to": "Porto", "weight_kg": 3290, "truck": {"id": "TK-47"}},
}
CUSTOMERS = {"Alder Mills": "SH-20418", "Borealis Foods": "SH-20455", "Kestrel Tiles": "SH-20502"}
TRUCKS = {
    "TK-12": {"near": "Dijon", "fuel_percent": 58, "driver_id": "D-903"},
    "TK-31": {"near": "Poznan", "fuel_percent": 74, "driver_id": "D-266"},
    "TK-47": {"near": "Burgos", "fuel_percent": 23, "driver_id": "D-581"},
}
DRIVERS = {
    "D-903": {"name": "Luc Marchand", "phone": "555-0142"},
    "D-266": {"name": "Ewa Zielinska", "phone": "555-0178"},
    "D-581": {"name": "Nuno Teixeira", "phone": "555-0119"},
}


def shipments_for_customer(customer: str) -> list[str]:
    """Return the ids of a customer's open shipments."""
    wanted = customer.strip().lower()
    return [ref for name, ref in CUSTOMERS.items() if wanted and wanted in name.lower()]


def shipment(ref: str) -> dict | None:
    """Look up a shipment: destination, weight and truck."""
    return SHIPMENTS.get(ref)


def locate_truck(truck_id: str) -> dict | None:
    """Where a truck is now, with its fuel and driver."""
    return TRUCKS.get(truck_id)


def driver_contact(driver_id: str) -> dict | None:
    """A driver's name and phone number."""
    return DRIVERS.get(driver_id)


def book_pickup(customer: str, pallets: int, on: date) -> dict:
    """Book a pickup of pallets from a customer on a date."""
    if not shipments_for_customer(customer):
        raise LookupError(f"{customer} is not a customer")
    if on < date.today():
        raise ValueError("that date has passed")
    return {"pickup": "PU-6634", "pallets": pallets, "on": on}


def set_priority(ref: str, level: Literal["economy", "standard", "express"]) -> None:
    """Change a shipment's service level."""
    if ref not in SHIPMENTS:
        raise LookupError(f"no shipment {ref}")
