"""A mend in one line, with its formulas left as terms for a front end to spell."""

from __future__ import annotations

from symtd.errors import Phrase
from symtd.mends.changes import Change, ChangeKind, Mend
from symtd.statement import terms
from symtd.statement.claims import Draft
from symtd.statement.linear import Linear
from symtd.statement.terms import Term
from symtd.statement.traversal import children, subterms

SHORT = 7  # terms in a formula that is worth showing both before and after


def sentence(mend: Mend, false: Draft) -> Phrase:
    """Its parts are words, terms and `Linear` forms."""
    if mend.added:
        return Phrase("the condition ", mend.added.left, " = ", mend.added.right, " is missing")
    edits = {_edit(mend.kind, change).parts: None for change in mend.changes}
    listed = [part for edit in edits for part in (", and ", *edit)][1:]
    each = " each time" if len(edits) < len({id(change.old) for change in mend.changes}) else ""
    return Phrase(_place(mend.changes, false), ", ", *listed, each)


def _place(changes: tuple[Change, ...], false: Draft) -> Phrase:
    first = changes[0]
    if any(change.clause != first.clause for change in changes):
        return Phrase("throughout")
    if first.clause is not None:
        clause = false.clauses[first.clause]
        name = terms.Apply(clause.left.name, clause.arguments) if clause.arguments else clause.left
        if first.side == "left":
            return Phrase("on the left of a definition")
        return Phrase("in the definition of ", name)
    both = any(change.side != first.side for change in changes)
    return Phrase("on both sides" if both else f"on the {first.side} side")


def _edit(kind: ChangeKind, change: Change) -> Phrase:
    old, new = change.old, change.new
    if isinstance(old, terms.If) and isinstance(new, terms.If):
        if children(old) == children(new):
            return Phrase("the case ", old.condition, " ≥ 0 should be ", new.condition, " ≥ 0")
        old, new = next(p for p in zip(children(old), children(new), strict=True) if p[0] != p[1])
    if kind in (ChangeKind.OFF_BY_ONE, ChangeKind.INDEX) and (limits := _limits(old, new)):
        return limits
    if isinstance(old, terms.Expectation) and isinstance(new, terms.Expectation):
        if old.policy != new.policy:
            return Phrase(f"the expectation should be under {new.policy}, not {old.policy}")
        return Phrase("the expectation should be given step ", new.time, ", not ", old.time)
    if kind is ChangeKind.LOST_TERM and old != terms.ZERO:
        return Phrase("the term ", _gained(old, new, terms.Add), " is missing")
    if kind is ChangeKind.EXTRA_TERM:
        return Phrase("the term ", _gained(new, old, terms.Add), " does not belong")
    if sum(1 for _ in subterms(old)) > SHORT:
        if kind is ChangeKind.SIGN:
            return Phrase(old, " has the wrong sign")
        if kind is ChangeKind.LOST_FACTOR and isinstance(new, terms.Mul):
            return Phrase(old, " lacks the factor ", _gained(old, new, terms.Mul))
        if kind is ChangeKind.EXTRA_FACTOR and isinstance(old, terms.Mul):
            return Phrase("the factor ", _gained(new, old, terms.Mul), " does not belong in ", old)
    return Phrase(old, " should be ", new)


def _limits(old: Term, new: Term) -> Phrase | None:
    if not isinstance(old, terms.Sum | terms.Product) or not isinstance(new, type(old)):
        return None
    what = "sum" if isinstance(old, terms.Sum) else "product"
    fold = Phrase(f"the {what} over ", Linear.variable(old.variable))
    if old.upper == new.upper:
        return Phrase(fold, " should start at ", new.lower, ", not ", old.lower)
    if old.lower == new.lower:
        return Phrase(fold, " should run to ", new.upper, ", not ", old.upper)
    return Phrase(fold, " should run from ", new.lower, " to ", new.upper)


def _gained(less: Term, more: Term, kind: type[terms.Add | terms.Mul]) -> Term:
    parts = list(children(more) if isinstance(more, kind) else [more])
    for part in [less] if less in parts else children(less):
        if part in parts:
            parts.remove(part)
    return parts[0] if len(parts) == 1 else kind(tuple(parts))
