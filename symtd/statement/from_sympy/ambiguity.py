"""Statements that a reader could take in two ways. Each is refused rather than guessed at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sympy import Basic, Indexed, Product, Sum, Symbol
from sympy.core.function import AppliedUndef

from symtd.errors import InputError, UndecidedError
from symtd.statement.from_sympy.declarations import declaration
from symtd.statement.from_sympy.names import (
    Names,
    Placement,
    as_application,
    free_names,
    index_or_number,
    name_of,
)
from symtd.statement.from_sympy.where import WhereEquation, WhereEquations
from symtd.statement.letters import is_greek
from symtd.statement.mdp_vocabulary import MdpExpr, point_sort
from symtd.statement.terms import HORIZON


def reject_this_or_every(equation: WhereEquation, in_claim: set[str]) -> None:
    """For a definition in `given`."""
    for letter in sorted(in_claim & equation.letters):
        raise InputError(
            f"{equation} in `given` could mean this {letter} or every {letter}. For this one "
            f"alone, write Eq({equation.equation.lhs} - ({equation.equation.rhs}), 0). For every "
            "one, use a letter that the claim does not have, with its range in `given`"
        )


def reject_hidden_ranges(
    conditions: Sequence[Basic], equations: Sequence[WhereEquation], own: set[str], names: Names
) -> None:
    """A condition on a letter alone may limit whatever else has that letter, or hold by itself.

    Only one that compares integers is read as a range, and `conditions` are the others.
    """
    for condition in conditions:
        alone = free_names(condition) - free_names(*_bracketed(condition)) - own
        for letter in sorted(alone):
            symbol = names.objects[letter]
            if symbol not in names.integers and not point_sort(symbol):
                continue
            users = [each for each in equations if letter in each.letters] or [
                other for other in conditions if letter in free_names(*_bracketed(other))
            ]
            for user in users:
                raise UndecidedError(
                    f"{condition} may be meant as the range of {letter} in {user}, but a range can "
                    "only compare symbols that are declared integer=True. If it is not, use "
                    f"another letter than {letter} in one of them"
                )


def _bracketed(expr: Basic) -> Iterator[Basic]:
    """Its entries, sums and functions on an MDP."""
    if isinstance(expr, Indexed | AppliedUndef | MdpExpr | Sum | Product):
        yield expr
    else:
        yield from (found for part in expr.args for found in _bracketed(part))


def reject_other_horizon(in_claim: set[str], definitions: WhereEquations, used: set[str]) -> None:
    """Without T, an index of the claim may be what the user calls the horizon."""
    for name in sorted(used & definitions.clauses.keys()) if HORIZON not in used else ():
        first = definitions.clauses[name][0]
        if as_application(first.equation.lhs) or len(first.variables) != len(first.pattern):
            continue
        for letter in sorted((in_claim & first.letters) - free_names(first.equation.rhs)):
            raise InputError(
                f"{first} holds for every {letter}, whatever `given` says. To mean that, "
                "use another letter in it; to mean the last step, call the horizon T"
            )


def reject_real_indices(
    claim: Basic, own: Iterable[Symbol], conditions: Sequence[Basic], names: Names
) -> None:
    """A claim about every integer says nothing about the numbers in between."""
    for symbol in own:
        if symbol not in names.inferred:
            continue
        said = declaration(symbol)
        # A sign implies `real` too, and is often meant as "from 0" or "from 1".
        like_a_number = (said.real and not said.sign) or is_greek(name_of(symbol))
        in_function = any(call.has(symbol) for call in claim.atoms(AppliedUndef))
        alone = [c for c in conditions if free_names(c) == {name_of(symbol)}]
        in_interval = len(alone) + bool(said.sign) > 1 and (in_function or said.real)
        if Placement.VALUE in names.inferred[symbol] or like_a_number or in_interval:
            raise index_or_number(symbol)
