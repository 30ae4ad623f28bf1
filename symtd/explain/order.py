"""The order of terms and factors: the author's where SymPy kept it, or else a textbook's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from sympy import Basic, Max, Min, Mul, Pow, Product, S, Sum, Symbol, preorder_traversal

from symtd.statement import mdp_vocabulary as mdp
from symtd.statement.from_sympy.names import as_application, as_entry
from symtd.statement.from_sympy.shapes import is_vector
from symtd.statement.letters import is_greek
from symtd.statement.terms import HORIZON
from symtd.statement.vocabulary import dot

# A probability comes before what it weighs, and an operator after its coefficients.
_MDP_RANKS = {
    **dict.fromkeys((mdp.ActionChance, mdp.TransitionChance, mdp.JointChance), 4),
    mdp.Score: 8,
    mdp.Mean: 9,
    mdp.Slope: 10,
    mdp.Total: 10,
}


@lru_cache(maxsize=1 << 12)
def is_authored(expr: Basic) -> bool:
    """Whether some sum or product is not as SymPy's evaluation would have left it."""
    if expr.is_Add or expr.is_Mul:
        rest = expr.args[1:] if expr.args[0].is_Number else expr.args
        if expr.is_Mul and expr.args[0] is S.One:
            return True
        if any(part.is_Number or part.func is expr.func for part in rest):
            return True
        if any(first.compare(second) > 0 for first, second in pairwise(rest)):
            return True
    return any(map(is_authored, expr.args))


def looks_sorted(expr: Basic) -> bool:
    """Whether a sum inside an author's expression is in SymPy's order, as `-a + b` or `1 + t`."""
    unnatural = signed_factors(expr.args[0])[0] or _is_index(expr.args)
    return unnatural and not is_authored(expr)


def _is_index(terms: Sequence[Basic]) -> bool:
    return all(
        term.is_integer if isinstance(term, Symbol) else _is_index(term.args) for term in terms
    )


def signed_factors(expr: Basic) -> tuple[bool, list[Basic]]:
    """Whether the product is negated, and its factors without signs or ones."""
    if expr.is_Number:
        return bool(expr.is_negative), [] if abs(expr) is S.One else [abs(expr)]
    if not expr.is_Mul:
        return False, [expr]
    parts = [signed_factors(part) for part in expr.args]
    return sum(minus for minus, _ in parts) % 2 == 1, [f for _, found in parts for f in found]


def index_order(terms: Sequence[Basic]) -> list[Basic]:
    """`t+n-1`, `T-t-1`, `k-t` and `1-t`."""

    def key(term: Basic) -> tuple[object, ...]:
        names = sorted((s.name != HORIZON, s.name != "t", s.name) for s in term.free_symbols)
        return term.is_Number, signed_factors(term)[0], names

    ordered = sorted(terms, key=key)
    if signed_factors(ordered[0])[0] and ordered[-1].is_Number and ordered[-1] > 0:
        ordered.insert(0, ordered.pop())
    return ordered


def term_order(terms: Sequence[Basic]) -> list[Basic]:
    """What is added before what is subtracted, and then the simplest and earliest first."""
    if _is_index(terms):
        return index_order(terms)

    lasts = [max(map(_factor_key, signed_factors(term)[1]), default=(0, "", ())) for term in terms]
    # Multiples of one sequence go by its index alone.
    times = dict(zip(terms, lasts, strict=True)) if len({last[:2] for last in lasts}) == 1 else {}

    def key(term: Basic) -> tuple[object, ...]:
        minus, factors = signed_factors(term)
        unknowns = [factor for factor in factors if not factor.is_Number]
        degree = sum(abs(f.exp) if f.is_Pow and f.exp.is_Integer else 1 for f in unknowns)
        keys = sorted(map(_factor_key, unknowns))
        # In a recurrence the step before comes first: γλ z[t-1] + x[t].
        recent = not any(offset < 0 for _, _, offsets in keys for offset in offsets[:1])
        unbracketed = not any(factor.is_Add for factor in factors)
        return minus, times.get(term, ()), bool(unknowns), recent, degree, unbracketed, keys

    return sorted(terms, key=key)


def factor_order(factors: Sequence[Basic]) -> list[Basic]:
    """Coefficients before what they weigh, with `γ^n λ^n` put together as `(γλ)^n`."""
    ordered: list[Basic] = []
    for exponent, run in groupby(sorted(factors, key=_factor_key), key=_scalar_exponent):
        powers = list(run)
        if exponent is not None and len(powers) > 1:
            powers = [Pow(Mul(*(power.base for power in powers)), exponent, evaluate=False)]
        ordered += powers
    return list(_with_products_joined(ordered))


def _with_products_joined(factors: Sequence[Basic]) -> Iterator[Basic]:
    for limits, run in groupby(factors, key=lambda f: isinstance(f, Product) and f.limits):
        group = list(run)
        yield from [Product(Mul(*(p.function for p in group)), *limits)] if limits else group


def _scalar_exponent(factor: Basic) -> Basic | None:
    return factor.exp if factor.is_Pow and isinstance(factor.base, Symbol) else None


@lru_cache(maxsize=1 << 12)
def _factor_key(factor: Basic) -> tuple[int, str, tuple[int, ...]]:
    base = factor.base if factor.is_Pow else factor
    if entry := as_entry(base):
        name, indices = entry
        rank = 8 if is_vector(base) else 4 if is_greek(name) else 7
        offsets = (index.as_coeff_Add()[0] for index in indices)
        # δ is an error, and other Greek sequences are weights on it.
        return rank, "~" * (name in ("delta", "δ")) + name, tuple(map(int, offsets))
    if isinstance(base, mdp.MdpExpr):
        return _MDP_RANKS.get(type(base), 7), f"~{base.label}", ()
    if application := as_application(base):
        return 7, f"~{application[0]}", ()
    if isinstance(base, Sum | Product):
        return 9 + isinstance(base, Sum), "", ()
    if is_vector(base):
        return 8, "", ()
    if isinstance(base, Min | Max):
        return 5, "", ()
    if any(map(as_entry, preorder_traversal(base))) or base.has(dot, mdp.MdpExpr, mdp.State):
        return 6, type(base).__name__, ()
    name = base.name if isinstance(base, Symbol) else ""
    if factor.is_Pow and not factor.exp.is_Number:
        return 3, name, ()
    if not name:
        return 0 if base.is_Number else 2, "", ()
    return (1, name, ()) if is_greek(name) or base.is_integer else (6, f"~{name}", ())
