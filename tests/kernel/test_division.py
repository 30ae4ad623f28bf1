"""Claims that divide are proved, and their near misses are not."""

import pytest
from sympy import IndexedBase, Sum, oo, symbols

from symtd.engine import certify
from symtd.statement.from_sympy.reader import read_claim
from tests.cases.vocabulary import T, a, eq, gamma, k, lam, t

Q, R, o, z = map(IndexedBase, "QRoz")
alpha, kappa = symbols("alpha kappa")
TWO_RATES = (gamma**T - lam**T) / (gamma - lam)
UNBIASED_STEP = [
    *(eq(o[0], 0), eq(o[t], o[t - 1] + alpha * (1 - o[t - 1]))),
    *(eq(Q[0], a[0]), eq(Q[t], Q[t - 1] + alpha / o[t] * (R[t] - Q[t - 1]))),
]

CLAIMS = {
    "two rates": (Sum(gamma**k * lam ** (T - 1 - k), (k, 0, T - 1)), TWO_RATES, []),
    "a recurrence": (z[T], TWO_RATES, [eq(z[0], 0), eq(z[t], lam * z[t - 1] + gamma ** (t - 1))]),
    "a ratio": (
        Sum((gamma / lam) ** k, (k, 0, T - 1)),
        (1 - (gamma / lam) ** T) / (1 - gamma / lam),
        [],
    ),
    "a ruin": (
        Sum((gamma / lam) ** k, (k, 0, T - 1)),
        lam * (1 - (gamma / lam) ** T) / (lam - gamma),
        [],
    ),
    "partial fractions": (
        1 / ((1 - gamma) * (1 - lam)),
        (gamma / (1 - gamma) - lam / (1 - lam)) / (gamma - lam),
        [],
    ),
    "an unbiased step size": (
        Q[T],
        Sum(alpha * (1 - alpha) ** (T - k) * R[k], (k, 1, T)) / (1 - (1 - alpha) ** T),
        UNBIASED_STEP,
    ),
    "two entries": ((a[T] ** 2 - a[T - 1] ** 2) / (a[T] - a[T - 1]), a[T] + a[T - 1], []),
    "an index": (kappa * T / (kappa * T - 1), 1 + 1 / (kappa * T - 1), []),
    "even powers": (Sum(gamma ** (2 * k), (k, 0, oo)), 1 / (1 - gamma**2), []),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_quotient_is_proved(name):
    left, right, where = CLAIMS[name]
    assert certify(read_claim(eq(left, right), where, [T >= 1]).statement)


@pytest.mark.parametrize("name", ["two rates", "partial fractions", "two entries", "even powers"])
def test_a_wrong_quotient_is_not(name):
    left, right, where = CLAIMS[name]
    assert not certify(read_claim(eq(left, right * gamma), where, [T >= 1]).statement)
