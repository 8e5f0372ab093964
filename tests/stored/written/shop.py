import os
from pathlib import Path


def get_stock(product: str, store: str) -> dict:
    return {"store": store, "units": {"ランプ": 26}[product]}


def ship(item: str) -> str:
    """Ship an item."""
    with Path("shipped.txt").open("a") as file:
        file.write(f"{item}\n")
    if item == "fatal":
        os.kill(os.getpid(), 9)
    return f"Shipped {item}."


def refund(**arguments):
    """Refund an order."""
    return "Refunded."
