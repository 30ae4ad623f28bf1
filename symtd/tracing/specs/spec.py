"""`Spec`, in which users write their own definition of what a function should compute."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sympy import Basic, Eq, Expr


@dataclass(frozen=True)
class Spec:
    """`output` is entry t of the result, for t from 0 to T - 1. Without t, the result is a number.

    `where` and `given` are as for `prove`. Each symbol and each sequence without a definition is
    passed under its own name. `arguments` adds other names for expressions, which are arrays if
    they have t in them. Entries where `mask` is 0 are not compared. With `whitened`, the result is
    the z-score of the entries that are.
    """

    output: Expr
    where: Sequence[Eq] = ()
    given: Sequence[Basic] = ()
    arguments: Mapping[str, Expr] | None = None
    mask: Expr | int = 1
    name: str = "the definition"
    whitened: bool = False
