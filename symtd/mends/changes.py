"""A mend as data: what changed where, and the draft that results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from symtd.statement.claims import Clause, Draft
from symtd.statement.terms import Named, Term
from symtd.statement.traversal import children, rebuilt

Side = Literal["left", "right"]
Path = tuple[int, ...]  # positions among `children`, from the side down


class ChangeKind(StrEnum):
    OFF_BY_ONE = "off by one"  # an index, a limit or an exponent
    SIGN = "sign"
    INDEX = "index"  # one letter for another, or one that is lost, extra or negated
    SYMBOL = "symbol"
    NUMBER = "number"
    EXTRA_FACTOR = "extra factor"
    LOST_FACTOR = "lost factor"
    BOUNDARY = "boundary"
    EXTRA_TERM = "extra term"
    LOST_TERM = "lost term"


class Change(NamedTuple):
    clause: int | None  # a position in the clauses of the false draft, or None for the claim
    side: Side
    path: Path
    old: Term
    new: Term

    def root(self, draft: Draft) -> Term:
        """The side in which it is made."""
        equation = draft if self.clause is None else draft.clauses[self.clause]
        return equation.left if self.side == "left" else equation.right


@dataclass(frozen=True)
class Mend:
    kind: ChangeKind
    draft: Draft  # mended. What was not edited is the same object as in the false draft
    changes: tuple[Change, ...] = ()  # several if the same edit is made at every occurrence
    added: Clause | None = None  # a boundary condition, which comes first in `draft.clauses`


def applied(draft: Draft, changes: Sequence[Change]) -> Draft:
    """No change may lie inside another."""
    sides, clauses = {"left": draft.left, "right": draft.right}, list(draft.clauses)
    for position, side, path, _, new in changes:
        if position is None:
            sides[side] = _replaced(sides[side], path, new)
        elif side == "right":
            old = clauses[position]
            clauses[position] = replace(old, right=_replaced(old.right, path, new))
        elif isinstance(new, Named):
            clauses[position] = replace(clauses[position], left=new)
    return replace(draft, left=sides["left"], right=sides["right"], clauses=tuple(clauses))


def descent(root: Term, path: Path) -> Iterator[Term]:
    """The terms from the root to the end of the path."""
    yield root
    for position in path:
        root = children(root)[position]
        yield root


def _replaced(root: Term, path: Path, new: Term) -> Term:
    if not path:
        return new
    parts = list(children(root))
    parts[path[0]] = _replaced(parts[path[0]], path[1:], new)
    return rebuilt(root, parts)
