import os


def get_order_status(order_id: str) -> str:
    """Look up the delivery status of an order by its id."""
    # The file's time tells the benchmark when the first call came.
    with open(os.environ["BENCH_CALLED"], "a"):  # noqa: PTH123 - pathlib would slow the baseline
        return "shipped"
