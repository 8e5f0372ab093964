from datetime import date

import pytest

from agent_cli.documents.asking.periods import periods_in

FRIDAY = date(2026, 1, 9)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("sales yesterday?", "2026-01-08", "2026-01-08"),
        ("昨日の売上", "2026-01-08", "2026-01-08"),
        ("last week's takings", "2025-12-29", "2026-01-04"),
        ("先月はいくら", "2025-12-01", "2025-12-31"),
        ("last quarter", "2025-10-01", "2025-12-31"),
        ("in the first quarter of 2024", "2024-01-01", "2024-03-31"),
        ("q2 last year", "2025-04-01", "2025-06-30"),
        ("去年の第3四半期", "2025-07-01", "2025-09-30"),
        ("2024年2月の売上", "2024-02-01", "2024-02-29"),
        ("may we see 3rd march 2024?", "2024-03-03", "2024-03-03"),
        ("over $2000 on 2025-03-04", "2025-03-04", "2025-03-04"),
        ("the past 7 days", "2026-01-03", "2026-01-09"),
        ("直近3か月", "2025-10-10", "2026-01-09"),
        ("on monday", "2026-01-05", "2026-01-05"),
        ("since june 2025", "2025-06-01", "None"),
        ("2025年6月より前", "None", "2025-05-31"),
    ],
)
def test_a_period_becomes_dates(text, first, last):
    (period,) = periods_in(text, FRIDAY)
    assert tuple(map(str, period.bounds)) == (first, last)


@pytest.mark.parametrize("text", ["37 marbles", "order a2019", "2000円", "the 31 february 2025"])
def test_what_is_no_period(text):
    assert periods_in(text, FRIDAY) == []


def test_a_month_with_no_year_is_the_latest_that_has_rows():
    (march,) = periods_in("in march", FRIDAY)
    assert march.among(["2023-03-02", "2024-03-05", "2025-05-01"], FRIDAY).first == date(2024, 3, 1)
