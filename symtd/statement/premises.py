"""The same statement, with its equations in the forms that a proof can use. This is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symtd.statement import terms
from symtd.statement.builder import build, grouped, reach
from symtd.statement.claims import Clause, Draft, Restriction, Statement
from symtd.statement.integers import implies
from symtd.statement.linear import Linear, written
from symtd.statement.linear_parts import combination, instance
from symtd.statement.traversal import names_in, subterms


def with_premises(statement: Statement) -> Statement:
    """The same claim. Each such equation is solved for an entry, or taken where the claim reads."""
    general = [r for r in statement.draft.restrictions if r.relation == "==" and r.variables]
    if not general:
        return statement
    draft = statement.draft
    for equation in general:
        if clause := next(_solutions(equation, draft), None):
            others = tuple(r for r in draft.restrictions if r is not equation)
            draft = replace(draft, clauses=(*draft.clauses, clause), restrictions=others)
        else:
            taken = dict.fromkeys(_instances(equation, statement))
            draft = replace(draft, restrictions=(*draft.restrictions, *taken))
    return build(replace(draft, indices=statement.indices))


def with_symbolic_rates(statement: Statement) -> Statement | None:
    """With γ defined as 0.9, an infinite sum is no power series. It is if γ is bound to be 0.9."""
    draft = statement.draft
    rates = {
        clause.left.name: clause.right.value
        for clause in (draft.clauses if statement.infinite_sums else ())
        if isinstance(clause.right, terms.Number) and 0 < abs(clause.right.value) < 1
        if not (clause.pattern or clause.arguments)
    }
    if not rates:
        return None
    clauses = tuple(clause for clause in draft.clauses if clause.left.name not in rates)
    bounds = {**draft.bounds, **{name: (("==", rate),) for name, rate in rates.items()}}
    return build(replace(draft, clauses=clauses, bounds=bounds))


def _solutions(equation: Restriction, draft: Draft) -> Iterator[Clause]:
    """`a[k] + b[k] = 1` defines b, if nothing else does and the rest does not depend on b."""
    clauses, parts = grouped(draft.clauses), combination((1, equation.term))
    for entry, weight in reversed(parts.items()):
        if not isinstance(entry, terms.Entry) or entry.name in clauses:
            continue
        if entry.name in reach(clauses, names_in(*parts.keys() - {entry})):
            continue
        letter = written(equation.variables[0])
        slots = tuple(Linear.variable(f"{letter}#slot{n}") for n in range(len(entry.indices)))
        if not (found := instance(equation, entry.indices, slots)):
            continue
        rest = combination((-1 / weight, found.term))
        if rest.pop(terms.Entry(entry.name, slots), None) == -1:
            value = terms.Add(tuple(terms.Mul((terms.Number(c), part)) for part, c in rest.items()))
            yield Clause(terms.Entry(entry.name, slots), value if rest else terms.ZERO, found.guard)


def _instances(equation: Restriction, statement: Statement) -> Iterator[Restriction]:
    draft, own = statement.draft, {*statement.indices}
    read = [part for part in subterms(draft.left, draft.right) if isinstance(part, terms.Entry)]
    for pattern in (part for part in subterms(equation.term) if isinstance(part, terms.Entry)):
        for entry in (entry for entry in read if entry.name == pattern.name):
            pairs = zip(pattern.indices, entry.indices, strict=True)
            fixed = [(form, index) for form, index in pairs if index.variables <= own]
            found = instance(equation, [form for form, _ in fixed], [index for _, index in fixed])
            if found and all(
                implies(frozenset(region), condition)
                for region in statement.regions
                for condition in found.guard
            ):
                yield replace(found, guard=())
