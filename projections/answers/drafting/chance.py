"""How often one run of a healthy build falls short of a bar by chance."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from math import ceil

_NEARLY_ALWAYS = Fraction(99, 100)


def healthy_rate(observed: Fraction, bar: Fraction) -> Fraction:
    """Take the build's own rate if it clears the bar. A flawless run does not show a rate of 1."""
    if bar < observed < 1:
        return observed
    return (bar + 1) / 2 if bar < 1 else _NEARLY_ALWAYS


def chance_of_a_miss(items: int, true_rate: Fraction, bar: Fraction) -> Decimal:
    """Sum the binomial's lower tail, for independent items and a true rate below 1."""
    with localcontext(Context(prec=40, Emin=MIN_EMIN, Emax=MAX_EMAX)):
        passing = Decimal(true_rate.numerator) / true_rate.denominator
        odds, term, total = passing / (1 - passing), (1 - passing) ** items, Decimal(0)
        for passes in range(ceil(items * bar)):
            total += term
            term = term * odds * (items - passes) / (passes + 1)
        return total
