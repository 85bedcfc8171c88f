"""int32 and float32 arithmetic and formatting, with the semantics of .NET."""

import math
from array import array
from functools import lru_cache

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.values.work import get_meter

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
FLOAT32_EXACT_INTEGER_LIMIT = 2**24
"""Integers of a smaller magnitude are exactly representable as float32."""
_FLOAT32_MAX_DIGITS = 9
_STEPS_PER_FORMATTED_FLOAT = 200


def wrap_to_int32(number: int) -> int:
    return number if INT_MIN <= number <= INT_MAX else (number - INT_MIN) % 2**32 + INT_MIN


def round_to_float32(number: float) -> float:
    """Return the float32 value nearest to `number`."""
    return array("f", (number,))[0]


def divide_integers(a: int, b: int) -> int:
    """Return `a / b`, truncated toward zero."""
    if a >= 0 and b > 0:
        return a // b
    if b == 0:
        raise StoryRuntimeError(
            ErrorCode.DIVISION_BY_ZERO, f"{a} cannot be divided by zero. Test the divisor first", dividend=a
        )
    return wrap_to_int32(a // b if (a < 0) == (b < 0) else -(-a // b))


def compute_integer_remainder(a: int, b: int) -> int:
    return a % b if a >= 0 and b > 0 else wrap_to_int32(a - divide_integers(a, b) * b)


def divide_floats(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def compute_float_remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and not math.isinf(a) else math.nan


def compute_power(base: float, exponent: float) -> float:
    try:
        return round_to_float32(math.pow(base, exponent))
    except OverflowError, ValueError:
        if base < 0 and exponent % 1:
            return math.nan
        return math.copysign(math.inf, base if exponent % 2 == 1 else 1)


def round_down(number: float) -> float:
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


def truncate_to_int32(number: float) -> int:
    """Return `number` truncated toward zero and clamped to the int32 range, or 0 for NaN."""
    if INT_MIN < number < INT_MAX:
        return int(number)
    return 0 if math.isnan(number) else INT_MAX if number > 0 else INT_MIN


def format_float(number: float) -> str:
    if math.isnan(number):
        return "NaN"
    if meter := get_meter():
        meter.charge_cached_work(number, _STEPS_PER_FORMATTED_FLOAT)
    return ("-" if math.copysign(1, number) < 0 else "") + _format_magnitude(abs(number))


@lru_cache(1024)
def _format_magnitude(number: float) -> str:
    """Return the shortest decimal text that parses to the non-negative float32 `number`."""
    if math.isinf(number):
        return "Infinity"
    candidates = (f"{number:.{precision}e}" for precision in range(_FLOAT32_MAX_DIGITS))
    shortest = next(text for text in candidates if round_to_float32(float(text)) == number)
    mantissa, _, exponent_text = shortest.partition("e")
    digits, exponent = mantissa.replace(".", ""), int(exponent_text)
    if not -5 < exponent < _FLOAT32_MAX_DIGITS:
        return f"{mantissa}E{exponent:+03}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + digits
    integer_digits, fraction_digits = digits[: exponent + 1].ljust(exponent + 1, "0"), digits[exponent + 1 :]
    return f"{integer_digits}.{fraction_digits}" if fraction_digits else integer_digits
