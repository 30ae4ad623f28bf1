"""Symbols that a counterexample treats as arbitrary, although the author probably does not."""

from __future__ import annotations

import re
from collections import Counter

from symtd.notes import lexicon, trees
from symtd.notes.context.facts import Binary, Equal, Fixed
from symtd.notes.meaning.entities import Entity
from symtd.notes.verdicts.step_claims import Claim
from symtd.statement.terms import Entry, Term
from symtd.statement.traversal import names_in

Skip = tuple[str, str]  # the reason, and what follows `symtd:` in the comment to paste


def undefined(claim: Claim, gap: Term | None) -> Skip | None:
    """A symbol whose definition was not read, or a return, an error or a trace that has none."""
    left, right = claim.leaves_by_side
    for name in _that_matter(claim, left | right, gap):
        entity, shown = claim.notation[name], claim.shown(name)
        entry = claim.glossary.in_force(name, claim.position)
        general = entry and entry.general
        if (
            entity.kind == "indicator"
            and entity.arity
            and not re.search(r"[_,]\{?#", entity.template)
        ):
            return f"the event in {shown} is about the indices, and was not understood", ""
        if entity.is_primitive or name in claim.arbitrary or Binary("", name) in claim.facts:
            continue
        if general and general.unread:
            reason = f"the definition of {shown} on line {general.place.line} was not read"
            return f"{reason} ({general.unread})", f"define {shown} = …"
        others = [claim.notation[other] for other in (left | right) - {name}]
        if entity.is_derived and (name not in left & right or _could_relate(entity, others)):
            return f"the note does not define {shown}", f"define {shown} = …"
    return None


def one_sided(claim: Claim, gap: Term | None) -> Skip | None:
    """The two sides of an identity are made of the same quantities, but for those that cancel."""
    left, right = claim.leaves_by_side
    is_value = not (left and right) and bool(claim.definitions or (left | right) - {"alpha"})
    assumed = {fact.left.name for fact in claim.facts if isinstance(fact, Equal)}
    uses = Counter(s.name for side in (claim.left, claim.right) for s in trees.occurrences(side))
    for name in sorted((left ^ right) - assumed - lexicon.DECAY_NAMES):
        if uses[name] > 1 and not _that_matter(claim, {name}, gap):
            continue
        entity, shown = claim.notation[name], claim.shown(name)
        for other in sorted((left | right) - {name}):
            if _look_alike(entity, claim.notation[other]):
                new, old = map(claim.shown, (name, other) if name in right else (other, name))
                return (
                    f"it is unclear whether {new} and {old} are the same",
                    f"define {new} = {old}",
                )
        is_factor = entity.letter in lexicon.RATIOS | lexicon.PARAMETERS and left >= right
        is_factor = is_factor or (name == "alpha" and bool(claim.variables))
        is_data = (entity.is_value or entity.is_reward) and claim.definitions
        if not (is_factor or is_data) or entity.kind != "name" or is_value:
            remedy = "" if entity.is_primitive else f"define {shown} = …"
            return f"{shown} is on one side only, and the note does not define it", remedy
    if not left | right:
        return "it has no symbols but indices", ""
    return None


def are_unrelated(claim: Claim) -> bool:
    """Whether the sides share no entry, as in `x_i = x_{i-1}`, which no algebra could connect."""
    left, right = (
        {symbol for symbol in trees.symbols(side) if isinstance(symbol, Entry)}
        for side in (claim.left, claim.right)
    )
    return bool(left and right) and left.isdisjoint(right)


def related(claim: Claim) -> frozenset[str]:
    """The symbols of a step that is no identity, unless it is only about rewards and values."""
    names = frozenset().union(*claim.leaves_by_side)
    others = (claim.notation[name] for name in names - lexicon.DECAY_NAMES)
    is_usual = all(entity.is_value or entity.is_reward for entity in others)
    unwritten = lexicon.DECAY_NAMES - names_in(claim.left, claim.right)
    return frozenset() if is_usual or len(names) < 2 else names - unwritten


def is_another_definition(claim: Claim) -> bool:
    """Whether a second equation for a symbol brings in what the first knows nothing of."""
    equation = claim.equation
    if not (equation and equation.is_general):
        return False
    if any(isinstance(fact, Equal | Fixed) for fact in claim.facts):
        return False
    left, right = claim.leaves_by_side
    new, old = equation.clause, claim.definitions[equation.entity.name][-1]
    is_swap = any(claim.notation[name].arity for name in left - right)
    gained = {name for name in right - left if is_swap or not _can_cancel(claim, name)}
    # An update that takes on a trace, or drops one, is another algorithm.
    if new.self_references() and set(new.self_references()) == set(old.self_references()):
        gained |= (names_in(new.right) ^ names_in(old.right)) & _long(claim)
    # One decay written for the other is a slip. A decay added to all that was there is not.
    kept = names_in(old.right) & lexicon.DECAY_NAMES <= names_in(new.right)
    is_recursion = new.self_references() and left & lexicon.DECAY_NAMES
    return bool(gained - lexicon.DECAY_NAMES or (gained and kept and not is_recursion))


def restates(claim: Claim) -> bool:
    """Whether an equation for a symbol has the form of its definition."""
    if not claim.equation:
        return False
    new, old = claim.equation.clause, claim.definitions[claim.equation.entity.name][-1]
    before, after = (names_in(clause.right) - lexicon.DECAY_NAMES for clause in (old, new))
    shapes = {(trees.has_fold(c.right), bool(c.self_references())) for c in (old, new)}
    return before == after and len(shapes) == 1


def _long(claim: Claim) -> set[str]:
    return {name for name, clauses in claim.definitions.items() if clauses[-1].is_long}


def _can_cancel(claim: Claim, name: str) -> bool:
    """Whether the right side reaches this value or reward by more than one route."""
    entity = claim.notation[name]
    routes = [s for s in trees.occurrences(claim.right) if name in claim.leaves(s)]
    return (entity.is_value or entity.is_reward) and len(routes) > 1


def _that_matter(claim: Claim, names: set[str], gap: Term | None) -> list[str]:
    """A symbol that drops out of the difference may mean anything."""
    return sorted(names & claim.leaves(gap) if gap else names)


def _look_alike(first: Entity, second: Entity) -> bool:
    """As `V(S_t)`, `V(s_t)` and `V_t` do."""
    is_sequence = first.head == second.head or first.arity or second.arity
    return first.letter.lower() == second.letter.lower() and bool(is_sequence)


def _could_relate(entity: Entity, others: list[Entity]) -> bool:
    """An undefined δ_t is as good as arbitrary, until something that it is made of appears."""
    if entity.letter == r"\delta" and entity.arity == 1:
        return any(other.is_value or other.is_reward for other in others)
    if entity.letter == "g":  # a cost or a gradient, unless there are rewards for it to add up
        return any(other.is_reward or other.is_derived for other in others)
    sequences = [other for other in others if other.arity and other.letter != r"\delta"]
    return entity.arity != 1 or bool(sequences)
