"""Arithmetic with no `eval`. Sizes are bounded before computing, which nothing could interrupt."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits

Number = int | float

MAX_LENGTH = 1000
MAX_DIGITS = 3000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_TOO_LARGE = "The result is too large to compute."


@Traits(concurrent=True, read_only=True)
def calculate(expression: str) -> Number:
    """Evaluate an arithmetic expression."""
    from agent_cli.builtin.notation import to_python

    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH} characters. Split it up.")
    try:
        result = _value(ast.parse(to_python(expression), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ToolError("That is not arithmetic. Use numbers, + - * / ^ and brackets.") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError(_TOO_LARGE) from None
    except (ValueError, TypeError) as error:
        raise ToolError(f"The expression has no value: {error}.") from None
    if isinstance(result, int):
        return result
    if not _is_exact_integer(result):
        # Past 15 digits a float holds only noise, as in 0.1 + 0.2.
        result = float(f"{result:.15g}")
    return int(result) if _is_exact_integer(result) else result


def _is_exact_integer(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**53


def _value(node: ast.expr) -> Number:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            result = number
        case ast.Name(id=name) if name in _CONSTANTS:
            result = _CONSTANTS[name]
        case ast.UnaryOp(op=op) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(node.operand))
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(node.left), _value(node.right))
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            result = _call(name, node.args)
        case ast.Name(id=name):
            raise ToolError(f"`{name}` is not a number. Put its value in the expression.")
        case _:
            raise SyntaxError
    if isinstance(result, complex):
        raise ValueError("it is not a real number")
    if result.bit_length() > _MAX_BITS if isinstance(result, int) else not math.isfinite(result):
        raise OverflowError
    return result


def _call(name: str, arguments: list[ast.expr]) -> Any:
    if name not in _FUNCTIONS:
        raise ToolError(f"There is no function `{name}`. There are: {' '.join(_FUNCTIONS)}.")
    if len(arguments) == 1 and isinstance(arguments[0], ast.List | ast.Tuple):
        arguments = arguments[0].elts
    return _FUNCTIONS[name](*map(_value, arguments))


def _require_bits(estimate: float) -> None:
    # Estimates run high, so this only keeps the work short; the exact limit is applied after.
    if estimate > 4 * _MAX_BITS:
        raise OverflowError


def _power(base: Number, exponent: Number) -> Any:
    if abs(base) > 1 and exponent > 0:
        _require_bits(exponent * math.log2(abs(base)))
    return base**exponent


def _whole(number: Number) -> int:
    if number != int(number):
        raise ValueError(f"{number} is not a whole number")
    return int(number)


def _permutations(n: Number, k: Number) -> int:
    _require_bits(min(n, k) * _whole(n).bit_length())
    return math.perm(_whole(n), _whole(k))


def _combinations(n: Number, k: Number) -> int:
    _require_bits(min(k, n - k) * _whole(n).bit_length())
    return math.comb(_whole(n), _whole(k))


def _round(number: Number, digits: Number = 0) -> Number:
    """Halves go away from zero, as on a receipt. Python's own `round` goes to the even digit."""
    from decimal import ROUND_HALF_UP, Context, Decimal

    _require_bits(abs(digits))
    context = Context(prec=8 * _MAX_BITS, rounding=ROUND_HALF_UP)
    rounded = context.quantize(Decimal(str(number)), Decimal(1).scaleb(-_whole(digits)))
    return int(rounded) if digits <= 0 or isinstance(number, int) else float(rounded)


def _lcm(*numbers: int) -> int:
    _require_bits(sum(_whole(number).bit_length() for number in numbers))
    return math.lcm(*numbers)


_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_FROM_MATH = (
    "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh "
    "degrees radians hypot floor ceil trunc fabs gcd isqrt"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "ln": math.log,
    "abs": abs,
    "pow": _power,
    "round": _round,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers),
    "mean": lambda *numbers: sum(numbers) / len(numbers),
    "factorial": lambda n: _permutations(n, n),
    "perm": _permutations,
    "comb": _combinations,
    "lcm": _lcm,
}
