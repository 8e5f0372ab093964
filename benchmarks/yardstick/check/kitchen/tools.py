"""A restaurant's kitchen. The data is made up, and no call changes it."""

from datetime import date

DISHES = {
    "paella": {"price": 26, "main_ingredient": "ING-204"},
    "gnocchi": {"price": 17, "main_ingredient": "ING-117"},
    "tonkatsu": {"price": 21, "main_ingredient": "ING-350"},
}
PANTRY = {
    "ING-204": {"name": "bomba rice", "kg_left": 38, "vendor": "V-18"},
    "ING-117": {"name": "potatoes", "kg_left": 64, "vendor": "V-42"},
    "ING-350": {"name": "pork loin", "kg_left": 12.5, "vendor": "V-77"},
}
VENDORS = {
    "V-18": "Albufera Grains, tel. 555-0163, delivers on Tuesdays",
    "V-42": "Hillside Growers, tel. 555-0127, delivers on Fridays",
    "V-77": "Brannock Butchers, tel. 555-0191, delivers on Mondays",
}


def dish(name: str) -> dict | str:
    """Price and main ingredient of a dish on the menu."""
    return DISHES.get(name.strip().lower(), "Not found on the menu.")


def pantry(item_code: str) -> dict:
    """What is left of an ingredient, and who supplies it."""
    return PANTRY[item_code]


def supplier(code: str) -> str:
    """A supplier's name, phone and delivery day."""
    return VENDORS.get(code, "No such supplier.")


def covers(day: date) -> int:
    """How many diners are booked for a day."""
    ahead = (day - date.today()).days
    return 83 + ahead * 9 % 40 if abs(ahead) <= 60 else 0


def restock(item_code: str, kg: float) -> dict:
    """Order more of an ingredient from its supplier."""
    return {"ordered": PANTRY[item_code]["name"], "kg": kg}
