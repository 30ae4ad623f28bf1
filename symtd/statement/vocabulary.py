"""What a claim can say beyond plain SymPy: vectors, inner products and 0-or-1 sequences."""

from sympy import Contains, Dummy, FiniteSet, Function, IndexedBase, Symbol
from sympy.core.function import UndefinedFunction

from symtd.errors import InputError

EVERY = tuple(Dummy(name, integer=True) for name in "ijklmn")  # as indices: all entries


class Vector(Symbol):
    """One vector of unspecified dimension, such as the initial weights."""


class VectorSequence(IndexedBase):
    """A sequence of vectors of unspecified dimension: `x[t]` is a vector."""


class dot(Function):
    """The inner product of two vectors."""

    nargs = 2


def binary(sequence: IndexedBase | UndefinedFunction) -> Contains:
    """For `given`: every entry of the sequence is 0 or 1."""
    if not isinstance(sequence, IndexedBase | UndefinedFunction):
        raise InputError(f"binary takes a sequence, as in binary(d), and {sequence} is none")
    entry = sequence[EVERY[0]] if isinstance(sequence, IndexedBase) else sequence(EVERY[0])
    return Contains(entry, FiniteSet(0, 1), evaluate=False)
