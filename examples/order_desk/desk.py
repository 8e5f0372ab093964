"""An order desk. The manifest binds `database`, so the model never sees that parameter."""

import sqlite3
from contextlib import closing
from pathlib import Path

from agent_cli import ToolError

HERE = Path(__file__).parent


def get_order_status(order_id: str, database: Path) -> dict[str, object]:
    """Look up an order: its status, destination city, customer and product SKU."""
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        order = connection.execute("SELECT * FROM orders WHERE id = ?", [order_id]).fetchone()
    if order is None:
        raise ToolError(f"There is no order {order_id}.")
    return dict(order)


def cancel_order(order_id: str, database: Path) -> str:
    """Cancel an order that has not shipped."""
    with closing(sqlite3.connect(database)) as connection, connection:
        cancelled = connection.execute(
            "UPDATE orders SET status = 'cancelled' WHERE id = ? AND status = 'processing'",
            [order_id],
        ).rowcount
    if not cancelled:
        raise ToolError(f"The order is already {get_order_status(order_id, database)['status']}.")
    return f"Cancelled order {order_id}."


if not (HERE / "orders.db").exists():
    with closing(sqlite3.connect(HERE / "orders.db")) as sample:
        sample.executescript((HERE / "orders.sql").read_text(encoding="utf-8"))
