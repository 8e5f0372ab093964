"""The tools of the built-in suite. The data is made up, and no call changes it."""

from agent_cli.core.errors import ToolError

FLIGHTS = {
    "JL512": {"status": "delayed", "gate": "B14", "departs": "16:45", "free_seats": 37},
    "NH208": {"status": "boarding", "gate": "C3", "departs": "11:20", "free_seats": 6},
    "BA006": {"status": "cancelled", "gate": "none", "departs": "09:05", "free_seats": 0},
}
BOOKINGS = {
    "R-4410": {"flight": "JL512", "seat": "23A", "price_usd": 640},
    "R-4425": {"flight": "NH208", "seat": "8F", "price_usd": 1180},
}
RATES = {"JPY": 151.2, "EUR": 0.92, "GBP": 0.79}


def get_flight(flight_number: str) -> dict[str, object]:
    """Look up a flight: status, gate, departure time and free seats.

    Args:
        flight_number: Such as AB123.
    """
    if flight_number not in FLIGHTS:
        raise ToolError(f"no flight {flight_number}")
    return FLIGHTS[flight_number]


def get_booking(reference: str) -> dict[str, object] | str:
    """Look up a booking: its flight, seat and price.

    Args:
        reference: Booking reference, such as R-1000.
    """
    return BOOKINGS.get(reference, "not found")


def get_exchange_rate(currency: str) -> dict[str, object]:
    """Get the exchange rate of one US dollar in another currency.

    Args:
        currency: Currency code, such as CHF.
    """
    if currency.upper() not in RATES:
        raise ToolError(f"no rate for {currency}")
    return {"currency": currency.upper(), "per_dollar": RATES[currency.upper()]}


def cancel_booking(reference: str) -> str:
    """Cancel a booking and refund it.

    Args:
        reference: Booking reference.
    """
    if reference not in BOOKINGS:
        raise ToolError(f"no booking {reference}")
    return f"cancelled, {BOOKINGS[reference]['price_usd']} dollars refunded"
