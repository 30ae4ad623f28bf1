"""Every edit worth trying, the smallest first."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from symtd.counterexample import Counterexample
from symtd.mends import edits
from symtd.mends.changes import Change, ChangeKind, Mend, applied
from symtd.mends.sites import Inventory, Site
from symtd.statement import terms
from symtd.statement.terms import Term
from symtd.statement.traversal import own_forms

Candidate = tuple[ChangeKind, tuple[Change, ...]]
Suspect = Callable[[ChangeKind, Site], bool]  # whether that kind of slip is looked for there

# These may also be made at every occurrence at once.
_SMALL: tuple[tuple[ChangeKind, edits.Edit], ...] = (
    (ChangeKind.OFF_BY_ONE, edits.off_by_one),
    (ChangeKind.SIGN, edits.sign),
    (ChangeKind.LOST_FACTOR, edits.lost_parameter),
    (ChangeKind.SYMBOL, edits.other_symbol),
    (ChangeKind.SYMBOL, edits.other_in_mdp),
    (ChangeKind.EXTRA_FACTOR, edits.extra_factor),
    (ChangeKind.NUMBER, edits.other_number),
    (ChangeKind.LOST_FACTOR, edits.lost_weight),
    (ChangeKind.INDEX, edits.shifted),
    (ChangeKind.INDEX, edits.other_letter),
)
_REVERSIBLE = (ChangeKind.OFF_BY_ONE, ChangeKind.SIGN, ChangeKind.LOST_FACTOR, ChangeKind.NUMBER)
_LARGE: tuple[tuple[ChangeKind, edits.Edit], ...] = (
    (ChangeKind.LOST_FACTOR, edits.misplaced_factor),
    (ChangeKind.LOST_FACTOR, edits.lost_product),
    (ChangeKind.INDEX, edits.other_range),
    (ChangeKind.EXTRA_TERM, edits.extra_term),
    (ChangeKind.LOST_FACTOR, edits.lost_factor),
    (ChangeKind.LOST_TERM, edits.lost_term),
    (ChangeKind.LOST_TERM, edits.lost_discounted_term),
)


def candidates(
    inventory: Inventory,
    counterexample: Counterexample | None,
    kinds: Container[ChangeKind],
    suspect: Suspect,
) -> Iterator[Mend]:
    draft = inventory.draft

    def mends(found: Iterator[Candidate]) -> Iterator[Mend]:
        return (Mend(kind, applied(draft, made), made) for kind, made in found if kind in kinds)

    singles: list[Candidate] = []
    for candidate in _singles(inventory, [pair for pair in _SMALL if pair[0] in kinds], suspect):
        singles.append(candidate)
        yield from mends(iter([candidate]))
    yield from mends(_repeated(singles))
    if counterexample:
        yield from mends(_solved_numbers(inventory.sites, counterexample))
    for clause in edits.boundaries(inventory) if ChangeKind.BOUNDARY in kinds else ():
        yield Mend(
            ChangeKind.BOUNDARY, replace(draft, clauses=(clause, *draft.clauses)), added=clause
        )
    yield from mends(_singles(inventory, [pair for pair in _LARGE if pair[0] in kinds], suspect))


def _singles(
    inventory: Inventory, slips: list[tuple[ChangeKind, edits.Edit]], suspect: Suspect
) -> Iterator[Candidate]:
    for kind, edit in slips:
        changes: Iterable[Change] = (
            site.becomes(new)
            for site in inventory.sites
            if suspect(kind, site)
            for new in edit(site, inventory)
            if new != site.term
        )
        if kind is ChangeKind.OFF_BY_ONE:
            changes = sorted(
                changes, key=lambda change: _oddness(change.new) - _oddness(change.old)
            )
        yield from ((kind, (change,)) for change in changes)


def _oddness(term: Term) -> int:
    """A slip can also be matched by a second one. R[t+2] and γ² are likelier slips than mends."""
    return sum(abs(form.constant) > 1 for form in own_forms(term))


def _repeated(singles: list[Candidate]) -> Iterator[Candidate]:
    """The same edit wherever it fits: on one side, in one equation, or in all of them."""
    groups: dict[tuple[ChangeKind, Hashable], list[Change]] = {}
    for kind, (change,) in singles:
        extents: list[Hashable] = [(change.clause, change.side)]
        # With 0 for t, or 1 for λ, throughout, a claim is no mend but a special case of itself.
        extents += [(change.clause,), ()] if kind in _REVERSIBLE else []
        for likeness in _likenesses(change):
            for extent in extents:
                group = groups.setdefault((kind, (extent, likeness)), [])
                if not any(_overlap(change, other) for other in group):
                    group.append(change)
    repeated = {tuple(map(id, g)): (kind, tuple(g)) for (kind, _), g in groups.items() if g[1:]}
    return iter(sorted(repeated.values(), key=lambda candidate: len(candidate[1])))


def _likenesses(change: Change) -> Iterator[Hashable]:
    """What two changes have in common if they are the same edit."""
    old, new = change.old, change.new
    yield old, new
    if type(old) is not type(new) or len(own_forms(old)) != len(own_forms(new)):
        return
    pairs = list(zip(own_forms(old), own_forms(new), strict=True))
    if isinstance(old, terms.Visit):  # S[t] and A[t] move together
        yield tuple(after - before for before, after in pairs)
    if isinstance(old, terms.Entry) and isinstance(new, terms.Entry):
        yield old.name, new.name, tuple(after - before for before, after in pairs)
    if hasattr(old, "policy") and hasattr(new, "policy") and old.policy != new.policy:
        yield old.policy, new.policy
    moved = {(before, after) for before, after in pairs if before != after}
    if len(moved) == 1:
        ((before, after),) = moved
        yield before, after
        yield type(old).__name__, str(before), str(after)  # also in two sums over the same letter
        if (after - before).terms:
            yield after - before


def _overlap(first: Change, second: Change) -> bool:
    depth = min(len(first.path), len(second.path))
    return first[:2] == second[:2] and first.path[:depth] == second.path[:depth]


def _solved_numbers(sites: list[Site], counterexample: Counterexample) -> Iterator[Candidate]:
    """A number that is a term or a factor of a side follows from the values of the sides."""
    left, right = counterexample.left, counterexample.right
    if isinstance(left, tuple) or isinstance(right, tuple):
        return
    for site in sites:
        if site.clause is None and isinstance(site.term, terms.Number) and len(site.path) < 3:
            own, other = (left, right) if site.side == "left" else (right, left)
            n = site.term.value
            values = [n + other - own, *([n * Fraction(other) / own] if own and other else [])]
            found: list[Term] = [terms.Number(value) for value in dict.fromkeys(values)]
            yield from ((ChangeKind.NUMBER, (site.becomes(new),)) for new in found)
