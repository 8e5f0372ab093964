import random
from contextlib import suppress

import pytest

from agent_cli.builtin.calculator import calculate
from agent_cli.core.errors import ToolError

RESULTS = {
    "1234 * 5678": 7006652,
    "2^10": 1024,
    "１２×３÷４ ＝": 9,
    "math.sqrt(16)": 4,
    "0.1 + 0.2": 0.3,
    "1,234.5 * 2": 2469,
    "sqrt(1,000,000)": 1000,
    "max(100,200)": 200,
    "15% of 200": 30,
    "200 * 15%": 30,
    "10 % 3": 1,
    "10%3": 1,
    "2³ − 1": 7,
    "1½ * 2": 3,
    "3 x 4": 12,
    "10x3": 30,
    "2(3 + 4)": 14,
    "log10(1000)": 3,
    "2√9": 6,
    "5!": 120,
    "08 + 1.05": 9.05,
    "1e-05 * 1e05": 1,
    "1万2000円 * 2": 24000,
    "SIN(30°)": 0.5,
    "round(2.5) + round(1.005, 2)": 4.01,
    "sum([1, 2, 3])": 6,
    "comb(1000000, 2)": 499999500000,
    "2**100": 2**100,
    "1234567890123456 / 1": 1234567890123456,
}
REFUSALS = {
    "3999999**3999999": "too large",
    "9^9^9^9": "too large",
    "factorial(10**9)": "too large",
    "comb(10**9, 10**8)": "too large",
    "round(5, -10**9)": "too large",
    "1e308 * 10": "too large",
    "1/0": "zero",
    "(-8)^0.5": "not a real",
    "sqrt(-1)": "no value",
    "price * 2": "`price` is not a number",
    "__import__('os')": "no function",
    "(1).real": "not arithmetic",
    "'a' * 9": "not arithmetic",
    "": "not arithmetic",
    "3,5 + 1": "not arithmetic",
    "100 + 10%": "ambiguous",
    "max(1,000, 2)": "ambiguous",
    "1+" * 600: "over 1000",
}


@pytest.mark.parametrize("expression", RESULTS)
def test_results(expression):
    assert repr(calculate(expression)) == repr(RESULTS[expression])


@pytest.mark.parametrize("expression", REFUSALS, ids=lambda text: text[:20])
def test_refusals(expression):
    with pytest.raises(ToolError, match=REFUSALS[expression]):
        calculate(expression)


def test_any_input_gives_a_number_or_a_clear_error():
    pieces = [*"0129.,()[]+-*/^%!x√²万 e\0'", "99999", "round(", "comb(", "lcm(", "mean(", "if "]
    choose = random.Random(1)
    for _ in range(3000):
        with suppress(ToolError):
            result = calculate("".join(choose.choices(pieces, k=choose.randint(1, 9))))
            assert type(result) in (int, float)
