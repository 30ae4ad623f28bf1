"""A mend as LaTeX: the author's own line with the edit in it, or else the formula set anew."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from symtd.mends import ChangeKind, Mend
from symtd.mends.changes import descent
from symtd.notes.context.formula import Formula
from symtd.notes.meaning.ellipsis import PatternError
from symtd.notes.report import Correction
from symtd.notes.spelling import SYNONYMS
from symtd.notes.tokens import Place, Tokens
from symtd.notes.verdicts.decisions import templates
from symtd.notes.verdicts.step_claims import Claim
from symtd.notes.verdicts.step_ranges import without_empty_sums
from symtd.statement import terms
from symtd.statement.terms import Term

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S")
_UNSEEN = re.compile(r"[{}&]|\\([,;:! ]|left|right|[bB]igg?[lr]?|limits|cdot|times)")
_BRACKETS = {"[": "(", "]": ")"}


def correction(mend: Mend, claim: Claim, formula: Formula) -> Correction:
    from symtd.notes.as_theorem import as_latex

    first, link = mend.changes[0], claim.position[1]
    tokens = formula.chain.sides[link + (first.side == "right")]
    if first.clause is not None:
        tokens = _defining(claim, first.clause)
    lines = sorted(set(_places(tokens)))

    def latex(term: Term) -> str:
        if isinstance(term, terms.Number) and any("." in line.text for line in lines):
            return f"{float(term.value):.6g}"
        term = without_empty_sums(term)
        return as_latex(term, claim.draft.vectors, templates(claim.notation, term))

    change = f"{latex(first.old)} should be {latex(first.new)}"
    if len({change[:2] for change in mend.changes}) == 1:
        before, after = (first.root(draft) for draft in (claim.draft, mend.draft))
        for edits in _edits(mend, before, after, latex):
            if found := _in_place(lines, latex(before), edits):
                return Correction(found[0], change, found[1].strip())
    equation = mend.draft if first.clause is None else mend.draft.clauses[first.clause]
    return Correction(lines[0], change, f"{latex(equation.left)} = {latex(equation.right)}")


def retyped(error: PatternError, side: Tokens) -> Correction:
    """With the term that fits the pattern of the dots."""
    lines = sorted(set(_places(side)))
    found = _in_place(lines, "", Counter([(error.written, error.expected)]))
    place, latex = found or (lines[0], error.expected)
    return Correction(place, f"{error.written} should be {error.expected}", latex.strip())


def _defining(claim: Claim, position: int) -> Tokens:
    entry = claim.glossary.in_force(claim.draft.clauses[position].left.name, claim.position)
    place = getattr(claim.draft.clauses[position], "place", None)
    found = (*entry.special, entry.general) if entry else ()
    equation = next(e for e in found if e and (e.place == place or e.is_general))
    link = equation.position[1]
    return sum(equation.formula.chain.sides[link : link + 2], ())


def _edits(
    mend: Mend, before: Term, after: Term, latex: Callable[[Term], str]
) -> Iterator[Counter[tuple[str, str]]]:
    """The changes as old and new text, with more and more of what surrounds them."""
    paths = [
        list(zip(descent(before, change.path), descent(after, change.path), strict=True))
        for change in mend.changes
    ]
    first = mend.changes[0]
    needs_brackets = mend.kind is ChangeKind.SIGN or isinstance(first.new, terms.Add)
    if len(paths[0]) > 1 and isinstance(paths[0][-2][0], terms.Power):
        needs_brackets = True
    for height in range(needs_brackets and len(paths[0]) > 1, len(paths[0])):
        counts = Counter(path[max(len(path) - 1 - height, 0)] for path in paths)
        yield Counter({(latex(old), latex(new)): n for (old, new), n in counts.items()})


def _in_place(
    lines: Sequence[Place], side: str, edits: Counter[tuple[str, str]]
) -> tuple[Place, str] | None:
    """The one line that has every old text, if there is no doubt about which is meant."""
    spans: list[tuple[Place, int, int, str]] = []
    for (old, new), count in edits.items():
        found = [(line, *span, new) for line in lines for span in _spans(old, line.text)]
        if not 0 < len(found) <= count or len(list(_spans(old, side))) > count:
            return None
        spans += found
    if len({line for line, *_ in spans}) > 1:
        return None
    text = spans[0][0].text
    for _, start, end, new in sorted(spans, reverse=True):
        text = f"{text[:start]}{new}{' ' * text[end : end + 1].isalpha()}{text[end:]}"
    return spans[0][0], text


def _spans(part: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the part is typed, whatever its spacing, braces and sizes."""
    wanted, seen = (
        [m for m in _TOKEN.finditer(s) if not _UNSEEN.fullmatch(m[0])] for s in (part, text)
    )
    letters, typed = (
        [_BRACKETS.get(m[0]) or SYNONYMS.get(m[0], m[0]) for m in ms] for ms in (wanted, seen)
    )
    for first in range(len(seen) - len(wanted) + 1):
        if typed[first : first + len(wanted)] == letters:
            start, end = seen[first].start(), seen[first + len(wanted) - 1].end()
            while text.count("{", start, end) > text.count("}", start, end) and "}" in text[end:]:
                end = text.index("}", end) + 1
            inside = text[start:end]
            pairs = (("{", "}"), (r"\left", r"\right"))
            is_whole = all(inside.count(a) == inside.count(b) for a, b in pairs)
            if is_whole and not text[:start].rstrip().endswith(("_", "^", r"\left")):
                yield start, end


def _places(tokens: Tokens) -> Iterator[Place]:
    for token in tokens:
        yield token.place
        for part in token.parts:
            yield from _places(part)
