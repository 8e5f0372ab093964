"""Money: what requests cost, what is left, and when to stop."""

import math
import threading
from collections.abc import Mapping

from agent_cli.core.errors import LimitError
from agent_cli.core.settings import Server

LOW_BALANCE_USD = 1.0


class Budget:
    """What one chat, or all the rows of a batch, have spent."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._spent = 0.0

    def check(self) -> None:
        most = self._server.max_cost
        # Rounded, so that a sum of floats cannot fall a hair short of the limit.
        if most is not None and self._server.prices and round(self._spent, 10) >= most:
            raise LimitError(
                f"Stopped at the cost limit: ${self._spent:.4f} spent, and --max-cost is "
                f"${most:g}. Raise it to go on."
            )

    def charge(self, input_tokens: int, output_tokens: int) -> float | None:
        """Add a request to the total and return its cost, where there are prices."""
        if (prices := self._server.prices) is None:
            return None
        cost = round((input_tokens * prices.input + output_tokens * prices.output) / 1e6, 12)
        with self._lock:
            self._spent += cost
        return cost


class Account:
    """What the server says is left, which every chat draws on."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._warned = False
        self.balance: float | None = None

    def check(self) -> None:
        least = self._server.min_balance
        if least is not None and self.balance is not None and self.balance <= least:
            raise LimitError(
                f"Stopped at the balance limit: ${self.balance:.2f} left, and --min-balance is "
                f"${least:g}. Add credit or lower it, then start again."
            )

    def read_balance(self, headers: Mapping[str, str]) -> float | None:
        try:
            balance = float(headers.get("x-balance-usd", "").removeprefix("$"))
        except ValueError:
            return None
        if not math.isfinite(balance):
            return None
        self.balance = balance
        return balance

    def warning(self) -> str | None:
        """Given once, when the balance is low."""
        low = (self._server.min_balance or 0) + LOW_BALANCE_USD
        with self._lock:
            if self._warned or self.balance is None or self.balance >= low:
                return None
            self._warned = True
        return f"The balance is low: ${self.balance:.2f} left."
