"""A letting agent's office. The data is made up, and no call changes it."""

from datetime import date

TENANTS = [
    {"fullName": "Chloe Barnes", "leaseId": "L-3021"},
    {"fullName": "Omar Haddad", "leaseId": "L-3088"},
    {"fullName": "Wei Zhang", "leaseId": "L-3140"},
]
LEASES = {
    "L-3021": {"monthlyRent": 1175, "deposit": 1350, "unit": "FLAT-14"},
    "L-3088": {"monthlyRent": 890, "deposit": 1020, "unit": "FLAT-06"},
    "L-3140": {"monthlyRent": 1460, "deposit": 1685, "unit": "FLAT-22"},
}
UNITS = {
    "FLAT-14": {"street": "Juniper Road", "areaSqm": 63, "heating": "gas boiler"},
    "FLAT-06": {"street": "Canal Walk", "areaSqm": 48, "heating": "heat pump"},
    "FLAT-22": {"street": "Orchard Lane", "areaSqm": 81, "heating": "storage heaters"},
}


def findTenant(name: str) -> list[dict]:
    """Find tenants whose name contains the text."""
    wanted = name.strip().lower()
    return [tenant for tenant in TENANTS if wanted and wanted in tenant["fullName"].lower()]


def getLease(leaseId: str) -> dict | None:
    """Rent, deposit and unit for a lease."""
    return LEASES.get(leaseId)


def getUnit(unitCode: str) -> dict | None:
    """Street, floor area and heating of a unit."""
    return UNITS.get(unitCode.upper())


def listViewings(on: date) -> list[dict]:
    """The viewings that are booked for a date."""
    visitors = {0: "Ms Adeyemi", 1: "Mr Castellanos", 2: "Dr Novak", 7: "Mrs Fairweather"}
    visitor = visitors.get((on - date.today()).days)
    return [{"time": "14:30", "visitor": visitor}] if visitor else []


def requestRepair(unitCode: str, trade: str, urgent: bool) -> dict:
    """Send a tradesperson to a unit.

    Args:
        trade: plumber, electrician or locksmith.
    """
    if unitCode.upper() not in UNITS:
        raise ValueError(f"Unknown unit: {unitCode}")
    return {"jobNumber": 7719, "trade": trade, "urgent": urgent}


def setRent(leaseId: str, monthlyRent: int) -> str:
    """Change the monthly rent on a lease."""
    if leaseId not in LEASES:
        raise ValueError(f"Unknown lease: {leaseId}")
    return "Saved."
