"""The local laws of the normal form. Each result of the kernel names the one that gave it.

A check ignores those names. While `reporting`, a result keeps its law and the law's instance, in
which other results keep theirs, so another proof system can follow without deciding anything.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto

is_reporting = ContextVar("is_reporting", default=False)


class Law(Enum):
    # Equals for equals
    TERM = auto()  # the arithmetic of a term, or the branch that it takes
    REPLACE = auto()  # the atoms of a polynomial
    INDICES = auto()  # R[(t - 1) + 1] = R[t], and likewise for limits and exponents
    PARTS = auto()  # the body of a range
    RENAME = auto()  # the variable of a range
    PLUG = auto()  # the value so far
    DEFINITION = auto()  # G[t] = its right side
    HYPOTHESIS = auto()  # an instance of one is 0
    SUBTRACT = auto()  # x = x - 0
    # Atoms
    CAST = auto()  # an index as a value is linear
    CALL = auto()  # 1/(2x) = (1/x)/2, min(y, x) = min(x, y), min(x, x + 1) = x
    DOT = auto()  # it is bilinear and symmetric
    POWER = auto()  # (2x)^(m - n) = 2^m x^m / (2^n x^n)
    RECIPROCAL = auto()  # x^n = (1/x)^-n
    REPEAT = auto()  # x^n = Π x over 1..n
    # A range or a recurrence is a sequence X, with X[lower - 1] given and a step to each X[k]
    RUN = auto()  # its value is X[upper]
    START = auto()
    STEP = auto()
    JOIN = auto()  # Σ over a..c is Σ over a..b plus Σ over b+1..c, and likewise Π
    AFFINE = auto()  # X[k] = M[k] X[k-1] + b[k] gives a flow of the start, and of each b[k]
    # Ranges whose body is in normal form
    PAST_END = auto()  # Σ over a..b is Σ over a..b+1, less the new term
    REINDEX = auto()  # by a shift or a reversal
    TERMS = auto()  # Σ (c f + e g) = c Σ f + e Σ g
    COUNT = auto()  # Σ 1 is the length
    INTO_DOT = auto()  # Σ c[k] (u·v[k]) = u·Σ c[k] v[k]
    FACTORS = auto()  # Π f g = Π f Π g
    CONSTANT = auto()  # Π c = c^length
    NATURAL = auto()  # the same, multiplied out
    EMPTY = auto()  # Π over nothing is 1
    VANISHING = auto()  # Π 0 = 0
    SCALING = auto()  # a flow of maps that only scale is a product
    LINEAR = auto()  # a flow is linear in its start


@contextmanager
def reporting() -> Iterator[None]:
    token = is_reporting.set(True)
    try:
        yield
    finally:
        is_reporting.reset(token)
