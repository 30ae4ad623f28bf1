"""The conditions that a reader needs: where each definition holds, and what must not be 0."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

import sympy
from sympy import Basic, evaluate

from symtd.explain.derivation import rewriting
from symtd.explain.derivation.replacements import (
    Replacement,
    Replacements,
    arguments,
    margin,
    rules_of,
    situations,
)
from symtd.explain.derivation.rewriting import form
from symtd.explain.derivation.situations import relations
from symtd.outcome import Outcome
from symtd.statement.from_sympy.assumptions import as_bound
from symtd.statement.from_sympy.names import uses
from symtd.statement.from_sympy.reader import SympyStatement
from symtd.statement.integers import implies, tightened
from symtd.statement.linear import Linear
from symtd.statement.regions import essential
from symtd.statement.to_sympy import unevaluated
from symtd.statement.vocabulary import EVERY

_OPPOSITES = {"==": sympy.Ne, ">=": sympy.Lt, "<=": sympy.Gt}


def definition_ranges(source: SympyStatement) -> dict[Basic, tuple[Basic, ...]]:
    """For each equation, its own conditions and those that keep it off the earlier equations."""
    rulebook, pieces = (
        Replacements(rule for _, rule in rules_of(source)),
        dict[Basic, list[tuple[Basic, ...]]](),
    )
    for equation, rule in rules_of(source):
        earlier = takewhile(rule.__ne__, rulebook.rules[rule.name])
        found = [
            c
            for other in earlier
            if other.right != rule.right or other.left != rule.left
            for c in _avoiding(other, rule, rulebook)
        ]
        linear = essential(tightened([*rule.guard, *(c for c in found if isinstance(c, Linear))]))
        subject = next((a for a in arguments(rule.left) if a in rule.variables), None)
        others = (c for c in found if not isinstance(c, Linear))
        pieces.setdefault(equation, []).append((*relations(linear, subject), *others))
    return {
        equation: found[0] if len(found) == 1 else (sympy.Or(*(sympy.And(*f) for f in found)),)
        for equation, found in pieces.items()
    }


def needed_conditions(result: Outcome) -> tuple[Basic, ...]:
    """Without the denominators that the theorem's own conditions already keep from 0."""
    if result.source is None or not result.conditions:
        return result.conditions
    places = situations(result.source)
    strict = [c for c in result.source.given if c.is_Relational and c.rel_op in ("<", ">", "!=")]
    nonzero = {sign * (c.lhs - c.rhs) for c in strict for sign in (1, -1)}

    def is_known(condition: Basic) -> bool:
        if not isinstance(condition, sympy.Ne):
            return False
        if not any(uses(condition.lhs)):
            return True  # a number
        value = form(rewriting.as_written(condition.lhs, False))
        if sympy.Add(*sympy.Add.make_args(condition.lhs)) in nonzero:
            return True
        return all(s.is_free(value) and (s.holds(value - 1) or s.holds(-value - 1)) for s in places)

    return tuple(condition for condition in result.conditions if not is_known(condition))


def needed_given(source: SympyStatement) -> list[Basic]:
    """Without bounds that follow from others, and ranges that stand beside their definition."""
    for_values = {c for each in source.given for c in source.setting.ranges.get(each, ())}
    given = [
        c for c in dict.fromkeys(source.given) if c not in source.setting.only_ranges - for_values
    ]
    bounds = {
        c: margin(c)
        for c in given
        if c.is_Relational and c.rel_op[0] in "<>" and c not in for_values
    }
    bounds = {c: b for c, b in bounds.items() if situations(source)[0].is_free(b)}
    for condition, bound in list(bounds.items()):
        if implies(frozenset(b for c, b in bounds.items() if c != condition), bound):
            given.remove(condition)
            del bounds[condition]
    return [_on_every_entry(condition, source) for condition in given]


def _on_every_entry(condition: Basic, source: SympyStatement) -> Basic:
    """A bound on x[t] is on all of x, which the claim's own letter would hide."""
    if not as_bound(condition) or source.setting.ranges.get(condition):
        return condition
    indices = (index for side in condition.args for index in arguments(side))
    own = [i for i in indices if i in source.names.integers and str(i) in source.setting.own]
    with evaluate(False):
        return condition.xreplace(dict(zip(own, EVERY, strict=False)))


def _avoiding(
    earlier: Replacement, rule: Replacement, rulebook: Replacements
) -> Iterator[Linear | Basic]:
    """A recurrence is given on the side of its boundary from which it reaches that boundary."""
    conditions = [c for c in earlier.match(rule.left)[1] if c.terms or c.constant < 0]
    if not conditions or any(not c.terms for c in conditions):
        return
    edge = [c for c in conditions if -c in conditions]
    for previous in rulebook.recursive_parts(rule.right, rule.name) if len(edge) == 2 else ():
        is_alike = len(arguments(previous)) == len(arguments(rule.left))
        after = [c for c in earlier.match(previous)[1] if c.terms] if is_alike else []
        if falling := [c for c in edge for d in after[:2] if c.terms == d.terms and d < c]:
            yield falling[0] - 1
            return
    conditions = [c for c in conditions if not implies(frozenset(rule.guard), c)] or conditions
    if len(conditions) == 1:
        yield conditions[0].negated()
        return
    stated = relations(conditions, next(iter(sorted(rule.variables, key=str)), None))
    denied = [unevaluated(_OPPOSITES[c.rel_op], *c.args) for c in stated]
    yield denied[0] if len(denied) == 1 else sympy.Or(*denied)
