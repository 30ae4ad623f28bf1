"""The mend of a refuted theorem, written into its author's own SymPy objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from weakref import WeakKeyDictionary

import sympy
from sympy import Basic, Eq, Expr

from symtd.counterexample import Counterexample
from symtd.errors import InputError, Phrase
from symtd.mends import (
    EXPANDED_HORIZONS,
    MAX_PROOFS,
    Change,
    ChangeKind,
    Mend,
    likely_mends,
    sentence,
)
from symtd.outcome import Outcome, Status, decide
from symtd.statement import terms
from symtd.statement.claims import Clause, Draft
from symtd.statement.from_sympy.names import Names, as_entry
from symtd.statement.linear import Linear
from symtd.statement.proposition import Proposition
from symtd.statement.terms import Term
from symtd.statement.to_sympy import index_to_sympy, to_sympy, unevaluated
from symtd.statement.traversal import bottom_up, children, own_forms, rebuilt


@dataclass(frozen=True)
class MendedTheorem:
    theorem: Proposition  # proved as it stands here
    kind: ChangeKind
    description: Phrase  # one line of words and SymPy expressions
    equations: tuple[tuple[Eq | None, Eq], ...]  # those that changed, or were added: old and new


_FOUND: WeakKeyDictionary[Outcome, MendedTheorem | None] = WeakKeyDictionary()


def correction(result: Outcome) -> MendedTheorem | None:
    """None unless the result is a refuted theorem that one small edit makes provable."""
    if result not in _FOUND:
        _FOUND[result] = _search(result)
    return _FOUND[result]


def _search(result: Outcome) -> MendedTheorem | None:
    theorem, source, refutation = result.theorem, result.source, result.refutation
    if not (theorem and source and refutation):
        return None
    draft, writer = source.statement.draft, _Speller(source.names)
    in_where = {None, *(n for n, c in enumerate(draft.clauses) if _equation(c) in theorem.where)}
    likely = likely_mends(
        source.statement,
        Counterexample(refutation.values, refutation.left, refutation.right, None, refutation.mdp),
        allow=lambda mend: all(change.clause in in_where for change in mend.changes),
    )
    for mend in islice(likely, MAX_PROOFS):
        equations = _equations(theorem, draft, mend, writer)
        new = dict(equations)
        where = [new.get(equation, equation) for equation in (None, *theorem.where)]
        claim = equations[0][1] if any(c.clause is None for c in mend.changes) else theorem.claim
        mended = replace(
            theorem,
            claim=claim,
            where=[equation for equation in where if equation is not None],
            title="",
            source="",
            derivation=(),
        )
        # What is handed back is what is proved, whatever SymPy did to it on the way.
        try:
            proved = decide(mended, EXPANDED_HORIZONS).status is Status.PROVED
        except InputError:
            continue
        if proved:
            parts = map(writer.shown, sentence(mend, draft).parts)
            return MendedTheorem(mended, mend.kind, Phrase(*parts), equations)
    return None


def _equation(clause: Clause) -> Eq | None:
    return getattr(clause.written, "equation", None)


def _equations(
    theorem: Proposition, false: Draft, mend: Mend, writer: _Speller
) -> tuple[tuple[Eq | None, Eq], ...]:
    """The claim comes first, if it changed."""
    if mend.added:
        sides = map(writer.shown, (mend.added.left, mend.added.right))
        return ((None, Eq(*sides, evaluate=False)),)

    def edited(change: Change) -> tuple[Eq, Eq]:
        n = change.clause
        old, new = (false, mend.draft) if n is None else (false.clauses[n], mend.draft.clauses[n])
        equation: Eq = _equation(old) if isinstance(old, Clause) else theorem.claim
        left = writer.edited(equation.lhs, old.left, new.left)
        right = writer.edited(equation.rhs, old.right, new.right)
        return equation, unevaluated(Eq, left, right)

    return tuple(map(edited, {change.clause: change for change in mend.changes}.values()))


@dataclass
class _Speller:
    """Spells terms, and keeps the author's expression for each part that was not edited."""

    names: Names
    bound: dict[str, Expr] = field(default_factory=dict)
    kept: dict[str, Expr] = field(default_factory=dict)

    def variable(self, name: str) -> Expr:
        return self.bound[name] if name in self.bound else self.names.variable(name)

    def named(self, name: str, indices: Sequence[Expr | int] = ()) -> Expr:
        return self.kept[name] if name in self.kept else self.names.named(name, indices)

    def shown(self, part: object) -> object:
        if isinstance(part, Linear):
            return index_to_sympy(part, self)
        return to_sympy(part, self, evaluate=True) if isinstance(part, Term) else part

    def edited(self, expr: Expr, old: Term, new: Term) -> Expr:
        """`expr` was read as `old`."""
        if old is new:
            return expr
        if isinstance(old, terms.If) and isinstance(new, terms.If) and _has_choice(expr):
            # A Min or Max in an index was read as one case for each way that it can fall.
            for before, after in zip(children(old), children(new), strict=True):
                if before is not after:
                    return self.edited(expr, before, after)
        parts, indices = self._parts(expr, old)
        counts = (len(children(new)), len(own_forms(new)))
        alike = type(old) is type(new) and counts == (len(parts), len(indices)) != (0, 0)
        if not alike or rebuilt(old, children(new), own_forms(new)) != new:
            kept = dict(zip(map(id, children(old)), parts, strict=False))
            return self._written(new, {id(old): expr, **kept}, _is_evaluated(expr))
        return _with(
            expr,
            list(map(self.edited, parts, children(old), children(new))),
            list(map(self._index, indices, own_forms(old), own_forms(new))),
        )

    def _parts(self, expr: Expr, term: Term) -> tuple[Sequence[Expr], Sequence[Expr]]:
        """What its children and its forms were read from, or nothing if that is not plain."""
        if isinstance(term, terms.Sum | terms.Product) and expr.func in _FOLDS:
            *inner, (self.bound[term.variable], *ends) = expr.limits
            body = unevaluated(expr.func, expr.function, *inner) if inner else expr.function
            return [body], ends[: len(own_forms(term))]
        if isinstance(term, terms.Power) and expr.is_Pow:
            return [expr.base], [expr.exp]
        if isinstance(term, terms.Entry) and (entry := as_entry(expr)):
            return [], entry[1]
        plain = isinstance(term, terms.Dot | terms.Extremum) or expr.is_Add or expr.is_Mul
        return expr.args if plain and len(expr.args) == len(children(term)) else (), ()

    def _index(self, expr: Expr, old: Linear, new: Linear) -> Expr:
        if old == new:
            return expr
        before, after = (index_to_sympy(form, self) for form in (old, new))
        for choice in expr.atoms(sympy.Min, sympy.Max):
            ways = [
                w + after - before if expr.xreplace({choice: w}) == before else w
                for w in choice.args
            ]
            return expr.xreplace({choice: choice.func(*ways, evaluate=False)})
        return after

    def _written(self, root: Term, known: dict[int, Expr], evaluate: bool) -> Expr:
        self.kept = {f"#{key}": expr for key, expr in known.items()}

        def marked(term: Term, parts: list[Term]) -> Term:
            return terms.Scalar(f"#{id(term)}") if id(term) in known else rebuilt(term, parts)

        return to_sympy(bottom_up(root, marked), self, evaluate)


_FOLDS = (sympy.Sum, sympy.Product)


def _has_choice(expr: Expr) -> bool:
    return not isinstance(expr, sympy.Piecewise) and expr.has(sympy.Min, sympy.Max)


def _is_evaluated(expr: Basic) -> bool:
    """If not, its author chose the order of its terms."""
    return not (expr.is_Add or expr.is_Mul or expr.is_Pow) or expr.func(*expr.args) == expr


def _with(expr: Expr, parts: list[Expr], indices: list[Expr]) -> Expr:
    if expr.func in _FOLDS:
        variable, *ends = expr.limits[-1]
        inside = parts[0].args if parts[0].func is expr.func else parts
        return unevaluated(
            expr.func, *inside, sympy.Tuple(variable, *indices, *ends[len(indices) :])
        )
    if expr.is_Indexed:
        return expr.base[tuple(indices)]
    if isinstance(expr, sympy.Min | sympy.Max) or not _is_evaluated(expr):
        return expr.func(*parts, *indices, evaluate=False)
    return expr.func(*parts, *indices)
