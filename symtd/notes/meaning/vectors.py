"""Transposes as inner products, and which of a note's symbols that makes vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from symtd.errors import UndecidedError
from symtd.notes import lexicon
from symtd.notes.meaning.entities import EntityTable
from symtd.notes.meaning.subscripts import Indices
from symtd.notes.parsing import syntax
from symtd.notes.parsing.syntax import Node
from symtd.notes.spelling import is_capital, letter_of
from symtd.notes.tokens import texts
from symtd.statement import terms
from symtd.statement.terms import Term
from symtd.statement.traversal import children, names_in, subterms

SCALARS = lexicon.PARAMETERS | lexicon.INDICES | lexicon.REWARDS | lexicon.RATIOS | {r"\delta"}
_IDENTITIES = (syntax.Name("I"), syntax.Name(r"\mathbf{I}"))
MAX_MATRICES = 6  # in one product; each doubles the work


def is_matrix(name: syntax.Name, indices: Indices) -> bool:
    is_bold = "mathbf" in name.head and is_capital(name.head)
    return is_bold or (name.head in indices.matrices and name.arguments is None)


def may_be_matrix(name: syntax.Name, indices: Indices) -> bool:
    """A capital that names no step and no state. Two of them need not commute."""
    is_bare = name.arguments is None and not indices.letters & set(texts(name.subscript))
    is_number = name.head in (*indices.letters, "G") or any(
        t.text.isdigit() for t in name.subscript
    )
    return is_matrix(name, indices) or (is_capital(name.head) and is_bare and not is_number)


def require_commuting(factors: Sequence[Node], indices: Indices) -> None:
    def capitals(node: Node) -> set[str]:
        if isinstance(node, syntax.Name):
            return {node.head} if may_be_matrix(node, indices) else set()
        parts = () if isinstance(node, syntax.Reciprocal) else syntax.operands(node)
        return {head for part in parts for head in capitals(part)}

    found = [heads for heads in map(capitals, factors) if heads]
    rows = [pair for pair in pairwise(factors) if isinstance(pair[0], syntax.Transposed)]
    is_applied = any(
        capitals(row) or (isinstance(n, syntax.Name) and capitals(n)) for row, n in rows
    )
    if is_applied or (len(found) > 1 and len(set().union(*found)) > 1):
        raise UndecidedError(f"{min(found[0])} may be a matrix")


def with_inner_products(factors: Sequence[Node]) -> list[Node]:
    """Apply each `u^⊤`, and each matrix such as `(I - α x x^⊤)`, to the vector after it."""
    done = list(factors)
    if sum(isinstance(f, syntax.Terms) and _awaits_vector(f) for f in done) > MAX_MATRICES:
        raise UndecidedError(f"it multiplies more than {MAX_MATRICES} matrices")
    for position in reversed(range(len(done))):
        if _awaits_vector(done[position]):
            later = range(position + 1, len(done))
            operand = next((p for p in later if not _is_scalar(done[p])), None)
            if operand is None:
                raise UndecidedError("it has a matrix or a row vector that multiplies no vector")
            done[position] = _applied(done[position], done.pop(operand))
    return done


def _awaits_vector(node: Node) -> bool:
    match node:
        case syntax.Terms(signed):
            return any(_awaits_vector(part) for _, part in signed)
        case syntax.Factors(parts):
            return _awaits_vector(next((p for p in reversed(parts) if not _is_scalar(p)), parts[0]))
    return isinstance(node, syntax.Transposed)


def _applied(node: Node, vector: Node) -> Node:
    match node:
        case syntax.Transposed(row) if _awaits_vector(row):
            raise UndecidedError("it transposes a matrix")
        case syntax.Transposed(row):
            return syntax.Call("inner", (row, vector))
        case syntax.Terms(signed):
            return syntax.Terms(tuple((sign, _applied(part, vector)) for sign, part in signed))
    parts = node.parts if isinstance(node, syntax.Factors) else (node,)
    return syntax.Factors((*(part for part in parts if part not in _IDENTITIES), vector))


def _is_scalar(node: Node) -> bool:
    match node:
        case syntax.Name(head):
            return "mathbf" not in head and letter_of(head) in SCALARS
        case syntax.Terms(signed):
            return all(_is_scalar(part) for _, part in signed)
        case syntax.Factors(parts):
            return all(map(_is_scalar, parts))
    return isinstance(node, syntax.Numeral | syntax.Raised | syntax.Reciprocal | syntax.Call)


def vector_names(equations: Sequence[tuple[Term, Term]], notation: EntityTable) -> frozenset[str]:
    """With no inner product, every component obeys the same equations, so scalars will do."""
    sides = [side for equation in equations for side in equation]
    bold = {name for name in names_in(*sides) if "mathbf{" in notation[name].head}
    shapes = _Shapes({name for name in bold if notation[name].kind == "name"}, notation)
    parts = list(subterms(*sides))
    if not any(isinstance(part, terms.Dot) for part in parts):
        for part in parts:
            if isinstance(part, terms.Mul) and sum(map(shapes.is_vector, part.factors)) > 1:
                raise UndecidedError("it multiplies two vectors with no ^\\top between them")
        return frozenset()
    groups = [*equations, *(part.terms for part in parts if isinstance(part, terms.Add))]
    count = -1
    while count < len(shapes.known):
        count = len(shapes.known)
        shapes.require(v for p in parts if isinstance(p, terms.Dot) for v in (p.left, p.right))
        for group in groups:
            shapes.require(group if any(map(shapes.is_vector, group)) else ())
    for product in (part for part in parts if isinstance(part, terms.Mul)):
        weights = (
            f for f in product.factors if shapes.is_vector(product) and not shapes.is_vector(f)
        )
        for entity in (notation[symbol.name] for f in weights for symbol in _outside_dots(f)):
            if is_capital(entity.template) and entity.template != "G":  # that is the return
                raise UndecidedError(f"{entity.template} may be a matrix")
    return frozenset(shapes.known)


class _Shapes:
    def __init__(self, known: set[str], notation: EntityTable) -> None:
        self.known, self._notation = known, notation

    def is_vector(self, term: Term) -> bool:
        return any(symbol.name in self.known for symbol in _outside_dots(term))

    def require(self, vectors: Iterable[Term]) -> None:
        for term in vectors:
            if isinstance(term, terms.Named):
                self.known.add(term.name)
            elif isinstance(term, terms.Mul):
                known = [factor for factor in term.factors if self.is_vector(factor)]
                self.require(known or sorted(term.factors, key=self._plausibility)[-1:])
            elif isinstance(term, terms.Add | terms.Sum | terms.If):
                self.require(children(term))

    def _plausibility(self, factor: Term) -> int:
        letters = {self._notation[symbol.name].letter for symbol in _outside_dots(factor)}
        return bool(letters - SCALARS) + bool(letters & {*lexicon.VECTORS, r"\nabla"})


def _outside_dots(term: Term) -> Iterable[terms.Named]:
    if isinstance(term, terms.Named):
        yield term
    elif not isinstance(term, terms.Dot):
        for child in children(term):
            yield from _outside_dots(child)
