#!/usr/bin/env python3
"""Fits the math library's approximations and writes constants_{float,double}.h beside this file.

It needs mpmath. Each fit minimises the largest relative error of the function that the polynomial
is a part of, by Lawson's iteratively reweighted least squares. The coefficients are then rounded
one at a time, lowest first, and the rest fitted again to absorb each rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore[import-untyped]
from mpmath import mpf

mp.mp.dps = 120  # Normal equations square the condition number of the monomial basis.

NODES = 160
ITERATIONS = 16
TWO_OVER_PI_WORDS = 49

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    """A binary floating-point type of OpenCL C."""

    name: str
    bits: int
    suffix: str

    def round(self, value: mpf, spare_bits: int = 0) -> mpf:
        """Rounds to nearest, leaving the last `spare_bits` of the significand zero."""
        with mp.workprec(self.bits - spare_bits):
            return +value

    def literal(self, value: mpf) -> str:
        """Returns an exact hexadecimal literal."""
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", 24, "f")
DOUBLE = Format("double", 53, "")


@dataclass(frozen=True)
class Fit:
    """`name(x)` is to approach `target(x)`; an error of 1 in it is a relative error of `weight(x)`.

    `terms` counts the coefficients of the numerator, and `divisor_terms` those of the denominator
    after its leading 1. `at_zero` fixes the first coefficient.
    """

    name: str
    meaning: str
    interval: tuple[float, float]
    target: Function
    weight: Function
    terms: int
    divisor_terms: int = 0
    at_zero: int | None = None


def evaluate(coefficients: Sequence[mpf], x: mpf) -> mpf:
    """Evaluates the polynomial with these coefficients, lowest first."""
    return mp.polyval(coefficients[::-1], x)


def solve_rest(gram: mp.matrix, moments: mp.matrix, fixed: list[mpf]) -> list[mpf]:
    """Solves normal equations whose first unknowns are given."""
    n = len(fixed)
    rest = [
        moments[i] - mp.fdot((gram[i, j], fixed[j]) for j in range(n)) for i in range(n, gram.rows)
    ]
    return fixed + list(mp.lu_solve(gram[n:, n:], rest))


def solve(fit: Fit, form: Format) -> tuple[list[mpf], list[mpf], mpf]:
    """Returns the rounded numerator and denominator, and their largest error at the nodes."""
    low, high = map(mpf, fit.interval)
    xs = [low + (high - low) * mp.sinpi(mpf(2 * i + 1) / (4 * NODES)) ** 2 for i in range(NODES)]
    ys = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]
    # P / Q = y is linear as P - y (Q - 1) = y, once divided by the previous iteration's Q.
    basis = [[x**i for x in xs] for i in range(fit.terms)]
    basis += [[-y * x ** (i + 1) for x, y in zip(xs, ys)] for i in range(fit.divisor_terms)]

    def split(unknowns: list[mpf]) -> tuple[list[mpf], list[mpf]]:
        return unknowns[: fit.terms], [mpf(1), *unknowns[fit.terms :]]

    def errors(unknowns: list[mpf]) -> list[mpf]:
        p, q = split(unknowns)
        return [abs(evaluate(p, x) / evaluate(q, x) - y) * w for x, y, w in zip(xs, ys, weights)]

    fixed = [] if fit.at_zero is None else [mpf(fit.at_zero)]
    emphasis = [mpf(1)] * NODES
    divisor = [mpf(1)]
    for iteration in range(ITERATIONS):
        scale = [e * (w / evaluate(divisor, x)) ** 2 for e, w, x in zip(emphasis, weights, xs)]
        scaled = [[s * b for s, b in zip(scale, row)] for row in basis]
        gram = mp.matrix([[mp.fdot(a, b) for b in basis] for a in scaled])
        moments = mp.matrix([mp.fdot(a, ys) for a in scaled])
        unknowns = solve_rest(gram, moments, fixed)
        divisor = split(unknowns)[1]
        if iteration >= 3:  # Until then the denominator is still settling.
            emphasis = [e * error for e, error in zip(emphasis, errors(unknowns))]
            total = mp.fsum(emphasis)
            emphasis = [e / total for e in emphasis]
    while len(fixed) < len(basis):
        fixed.append(form.round(solve_rest(gram, moments, fixed)[len(fixed)]))
    return *split(fixed), max(errors(fixed))


def odd_tail(name: str, function: Function, high: float, terms: int) -> Fit:
    """Returns the fit of `function(x) = x + x z P(z)` for z = x^2 up to `high`."""
    return Fit(
        f"{name}_tail",
        f"({name}(x) - x) / x^3 of z = x^2",
        (0, high),
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        terms,
    )


def relative(
    name: str,
    meaning: str,
    interval: tuple[float, float],
    target: Function,
    terms: tuple[int, int],
    at_zero: int | None = None,
) -> Fit:
    """Returns the fit of a function as a whole."""
    return Fit(name, meaning, interval, target, lambda x: 1 / target(x), *terms, at_zero)


def stirling_rest(x: mpf) -> mpf:
    """Returns what lgamma(x) has beyond (x - 1/2) (log(x) - 1)."""
    return mp.loggamma(x) - (x - 0.5) * (mp.log(x) - 1)


def fits(form: Format) -> Iterator[Fit]:
    """Yields the approximations that the library uses for a type."""
    single = form == FLOAT
    yield Fit(
        "exp_tail",
        "(exp(x) - 1 - x) / x^2",
        (-0.347, 0.347),
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        5 if single else 11,
    )
    yield relative(
        "exp2_near_zero", "2^x", (-0.5, 0.5), lambda x: 2**x, (7 if single else 12, 0), at_zero=1
    )
    yield odd_tail("sinh", mp.sinh, 1, 3 if single else 7)
    yield odd_tail("sin", mp.sin, 0.64, 3 if single else 6)
    yield Fit(
        "cos_tail",
        "(cos(x) - 1) / x^2 of z = x^2",
        (0, 0.64),
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        4 if single else 7,
    )
    yield odd_tail("asin", mp.asin, 0.25, 5 if single else 12)
    yield odd_tail("atan", mp.atan, 1, 8 if single else 19)
    yield Fit(
        "atanh_rest",
        "(atanh(x) - x - x^3 / 3) / x^5 of z = x^2",
        (0, 0.0295),
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2,
        3 if single else 7,
    )
    yield relative(
        "erfc_scaled",
        "exp(x^2) erfc(x)",
        (0, 10.5 if single else 27.5),
        lambda x: mp.exp(x**2) * mp.erfc(x),
        (5, 5) if single else (10, 10),
        at_zero=1,
    )
    yield relative(
        "erf_ratio",
        "erf(x) / x of z = x^2",
        (0, 16 if single else 1),
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z),
        (6, 5) if single else (12, 0),
    )
    if single:
        yield Fit(
            "log1p_tail",
            "(log(1 + x) - x) / x^2",
            (-0.293, 0.415),
            lambda x: (mp.log1p(x) - x) / x**2,
            lambda x: x**2 / mp.log1p(x),
            8,
        )
        return
    yield relative(
        "gamma_reciprocal", "1 / gamma(1 + x)", (-0.5, 0.5), lambda x: mp.rgamma(1 + x), (17, 0), 1
    )
    yield relative(
        "lgamma_ratio", "lgamma(2 + x) / x", (-0.5, 0.5), lambda x: mp.loggamma(2 + x) / x, (18, 0)
    )
    yield Fit(
        "stirling_tail",
        "x (lgamma(x) - (x - 1/2) (log(x) - 1) - STIRLING) of z = 1 / x^2",
        (0, 1 / 64),
        lambda z: (stirling_rest(1 / mp.sqrt(z)) - stirling_constant()) / mp.sqrt(z),
        lambda z: mp.sqrt(z) / mp.loggamma(1 / mp.sqrt(z)),
        5,
    )


def stirling_constant() -> mpf:
    """Returns the limit of `stirling_rest`."""
    return (mp.log(2 * mp.pi) - 1) / 2


def horner(name: str, coefficients: list[mpf], form: Format) -> Iterator[str]:
    """Yields statements that leave a polynomial of `x` in the variable `name`."""
    yield f"    real {name} = {form.literal(coefficients[-1])};"
    for coefficient in coefficients[-2::-1]:
        yield f"    {name} = madd({name}, x, {form.literal(coefficient)});"


def function(fit: Fit, form: Format) -> Iterator[str]:
    """Yields the definition of an approximation."""
    p, q, error = solve(fit, form)
    yield ""
    yield f"// Approximates {fit.meaning} on [{fit.interval[0]}, {fit.interval[1]}]."
    yield f"// It adds a relative error of 2^{float(mp.log(error, 2)):.1f}."
    yield f"HELPER real {fit.name}(real x) {{"
    yield from horner("p", p, form)
    if fit.divisor_terms:
        yield from horner("q", q, form)
    yield "    return p / q;" if fit.divisor_terms else "    return p;"
    yield "}"


def constants(form: Format) -> Iterator[str]:
    """Yields the definitions of constants, some as sums of parts."""

    def parts(value: mpf, *names: str, spare_bits: int = 0) -> Iterator[str]:
        for name in names:
            part = form.round(value, spare_bits)
            yield f"#define {name} ({form.literal(part)})"
            value, spare_bits = value - part, 0

    yield from parts(+mp.pi, "PI", "PI_LO")
    yield from parts(mp.pi / 2, "HALF_PI", "HALF_PI_MID", "HALF_PI_LO")
    yield from parts(1 / mp.pi, "INV_PI")
    yield from parts(mp.sqrt(0.5), "SQRT_HALF")
    yield from parts(mpf(1) / 3, "THIRD", "THIRD_LO")
    yield from parts(+mp.ln2, "LN2")
    yield from parts(+mp.ln10, "LN10")
    yield from parts(1 / mp.ln2, "LOG2_E")
    yield from parts(1 / mp.ln10, "LOG10_E")
    yield from parts(mp.ln10 / mp.ln2, "LOG2_10")
    yield "// The product of any exponent and a _HI part is exact."
    spare_bits = 8 if form == FLOAT else 11
    yield from parts(+mp.ln2, "LN2_HI", "LN2_LO", spare_bits=spare_bits)
    yield from parts(mp.ln2 / mp.ln10, "LOG10_2_HI", "LOG10_2_LO", spare_bits=spare_bits)
    if form == DOUBLE:
        yield "// This is (log(2 pi) - 1) / 2."
        yield from parts(stirling_constant(), "STIRLING")


def two_over_pi(words: int) -> Iterator[str]:
    """Yields a table of the digits of 2 / pi in base 2^24."""
    with mp.workprec(24 * words + 64):
        digits = int(mp.ldexp(2 / mp.pi, 24 * words))
    cells = [f"0x{digits >> 24 * i & 0xFFFFFF:06x}," for i in reversed(range(words))]
    yield ""
    yield "// The digits of 2 / pi in base 2^24."
    yield "static constant int TWO_OVER_PI[] = {"
    for start in range(0, words, 8):
        yield "    " + " ".join(cells[start : start + 8])
    yield "};"


def main() -> None:
    """Writes both headers."""
    for form in (FLOAT, DOUBLE):
        lines = ["// fit.py writes this file. Change that script, and run it again.", ""]
        lines += constants(form)
        lines += two_over_pi(8 if form == FLOAT else TWO_OVER_PI_WORDS)
        for fit in fits(form):
            lines += function(fit, form)
        Path(__file__).with_name(f"constants_{form.name}.h").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
