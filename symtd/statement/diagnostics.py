"""Definitions that the author cannot have meant. No proof relies on these refusals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from symtd.errors import InputError, Phrase, UndecidedError
from symtd.statement import terms
from symtd.statement.claims import Clause, Definition, Draft, Region, pinned
from symtd.statement.integers import implies
from symtd.statement.linear import Linear
from symtd.statement.terms import Term
from symtd.statement.traversal import bottom_up, subterms


def check_scalars(clauses: Mapping[str, Sequence[Clause]]) -> None:
    """A scalar has one equation, which does not lead back to it."""
    graph = {
        name: set[str]().union(*(c.mentions for c in found)) for name, found in clauses.items()
    }
    for first, *others in clauses.values():
        if first.arguments and (others or first.left.name in first.mentions):
            raise UndecidedError(
                "a function on an MDP is defined by one equation that does not use it, and ",
                first.left,
                " is not. A policy's true values are pi.v and pi.q",
            )
        if not first.pattern and others:
            raise InputError(_shown(first), " conflicts with ", _shown(others[0]))
    try:
        scalars = {name: graph[name] for name in graph if not clauses[name][0].pattern}
        TopologicalSorter(scalars).prepare()
    except CycleError as error:
        first = clauses[min(error.args[1])][0]
        raise InputError(
            _shown(first), " is circular: ", first.left, " depends on itself"
        ) from None


def unenforced(draft: Draft, clauses: Mapping[str, Sequence[Clause]]) -> Iterator[str]:
    """What is declared of a defined name, and may not hold of its formula."""

    def is_whole(term: Term) -> bool:
        if isinstance(term, terms.Named | terms.Apply):
            return term.name in draft.whole or term.name in draft.binary
        if isinstance(term, terms.Power):
            return not term.exponent.terms and term.exponent.constant >= 0
        if isinstance(term, terms.Number):
            return term.value.denominator == 1
        return not isinstance(term, terms.Dot | terms.Elementary | terms.MdpTerm)

    for name, found in clauses.items():
        if name in draft.whole and not all(map(is_whole, subterms(*(c.right for c in found)))):
            yield f"the declaration that {name} holds integers"
        if name in draft.bounds and found[0].arguments:
            yield f"the bound on {name}"


def check_order(clauses: Sequence[Clause], conditions: Sequence[Region]) -> None:
    """Each equation decides some entry, in one piece of its range at least."""
    tables: dict[object, dict[Linear | None, list[int]]] = {}
    pieces = Counter(id(clause.written or clause) for clause in clauses)
    for position, later in enumerate(clauses):
        known, pin = frozenset(conditions[position]), pinned(conditions[position])
        own = tables.setdefault(pin and pin.terms, {})
        others = (row for table in tables.values() if table is not own for row in table.values())
        rivals = sorted(chain(own.get(pin, ()), *others))  # the rows of one table cannot clash
        own.setdefault(pin, []).append(position)
        covering = (n for n in rivals if all(implies(known, c) for c in conditions[n]))
        if (earlier := next(covering, None)) is None:
            continue
        pieces[key := id(later.written or later)] -= 1
        if not pieces[key]:
            raise InputError(
                _shown(later),
                " conflicts with ",
                _shown(clauses[earlier]),
                ", which comes first and matches the same entries. "
                "List a boundary before its recurrence, and define each entry once",
            )


def check_boundaries(
    definitions: Mapping[str, Definition], clauses: Mapping[str, Sequence[Clause]]
) -> None:
    """A cycle with no case and no range that could be empty has no way to stop."""
    try:
        needs = {name: sorted(bottom_up(d.body, _always_read)) for name, d in definitions.items()}
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        first, *others = sorted(set(error.args[1]))
        raise InputError(
            _shown(clauses[first][-1]),
            *(Phrase(" and ", _shown(clauses[name][-1])) for name in others),
            " is circular, or a recurrence with no boundary: list a boundary such as ",
            terms.Entry(first, (Linear(),)),
            " = 0 before it",
        ) from None


def _always_read(term: Term, below: list[set[str]]) -> set[str]:
    if isinstance(term, terms.If | terms.Sum | terms.Product):
        return set()
    return {term.name} if isinstance(term, terms.Ref) else set().union(*below)


def _shown(clause: Clause) -> object:
    return clause.written or Phrase("the equation for ", clause.left)
