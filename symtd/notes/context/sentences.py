"""The sentences between displays, and which formula each condition in them belongs to."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from symtd.notes import trees, wording
from symtd.notes.context.facts import Binary, Bound, Equal, Fact, Fixed, StatedRange, is_constant
from symtd.notes.context.formula import Context, Formula
from symtd.statement import terms
from symtd.statement.terms import HORIZON
from symtd.statement.traversal import free_variables

MAX_REMEMBERED = 40  # conditions of each kind
_MAX_QUALIFIERS = 20
_FORMULA, _SYMBOL = "\ufffc", "…"  # what stands in the words for `t < T`, and for `V` alone
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bEq)(?<!\bcf)[.!?](?=[\s*_)]|$)|[。！？；]"
    r"|\n[ \t]*\n(?=[ \t]*\S)|\n[ \t]*(?:[-*+]|\d+\.)\s"
)
_CLAUSE_END = re.compile(r"\s*(?:[,;)]|and\b|$)")


@dataclass
class Inline:
    """Math within a sentence."""

    formulas: Sequence[Formula]
    facts: Sequence[Fact]


_Sentence = list[str | Inline]


class Prose:
    def __init__(self) -> None:
        self._sentences: list[_Sentence] = [[]]
        self._lasting: dict[Hashable, Fact] = {}  # about parameters, such as γ = 1
        self._recent: dict[Hashable, Fact] = {}

    def add(self, piece: str | Inline) -> None:
        first, *others = _SENTENCE_END.split(piece) if isinstance(piece, str) else [piece]
        self._sentences[-1].append(first)
        self._sentences += [[text] for text in others]

    def close(self, previous: Sequence[Formula], is_open: bool) -> Context:
        """The context of the next display. `is_open` if the previous one did not end a sentence."""
        sentences = [s for s in self._sentences if any(map(_shows, s))]
        self._sentences = [[]]
        if sentences:
            self._finish(previous, sentences[0], is_open, leads_on=len(sentences) == 1)
        context = Context(words=" ".join(map(_words, sentences[-3:])))
        for sentence in sentences:
            context.lead_in = _words(sentence)
            # "Let T = 3. Then …" is one sentence in all but its punctuation.
            carried = context.leading if wording.concludes(context.lead_in) else ()
            context.leading = [*carried, *self._read(sentence, context.nearby)][-MAX_REMEMBERED:]
        reach = 1 + wording.concludes(context.lead_in)
        context.supposition = supposition(",".join(map(_wording, sentences[-reach:])))
        context.nearby = context.nearby[-MAX_REMEMBERED:]
        context.earlier = (*self._lasting.values(), *self._recent.values())
        return context

    def remember(self, facts: Iterable[Fact]) -> None:
        """A later bound replaces an earlier one on the same thing."""
        for fact in filter(_is_usable, facts):
            key: Hashable = fact
            if isinstance(fact, StatedRange):
                key = fact.form.terms
            elif isinstance(fact, Bound):
                key = (fact.left, fact.relation in ("<", r"\le"))
            is_parameter = isinstance(fact, Equal) and not trees.forms(fact.left)
            memory = self._lasting if is_parameter or isinstance(fact, Binary) else self._recent
            memory.pop(key, None)
            memory[key] = fact
            if len(memory) > MAX_REMEMBERED:
                del memory[next(iter(memory))]

    def _finish(
        self, previous: Sequence[Formula], sentence: _Sentence, is_open: bool, leads_on: bool
    ) -> None:
        """The words that finish the previous display's sentence: "… for all t < T"."""
        start = _words(sentence[:1]).lstrip(" \n,，(（")
        continues = is_open and (not start or start[0].islower())
        if not previous or not (continues or wording.explains(start)):
            return
        attached = _take_qualifiers(sentence, 0, leads_on) if continues else []
        rest = [] if leads_on else sentence
        others = [f for p in rest if isinstance(p, Inline) for f in p.facts if _is_usable(f)]
        words = _words(rest)
        supposed = supposition(_wording(rest)) if continues else ""
        for formula in previous:
            formula.context.attached += attached
            formula.context.nearby += others[:MAX_REMEMBERED]
            formula.context.words += words
            formula.context.supposition = formula.context.supposition or supposed
        self.remember(attached)

    def _read(self, sentence: _Sentence, nearby: list[Fact]) -> list[Fact]:
        """The conditions that hold for the rest of the sentence."""
        leading: list[Fact] = []
        if not any(isinstance(piece, Inline) and piece.formulas for piece in sentence):
            return leading
        before, cue = "", ""
        # "1 if s = S_t, and 0 otherwise" describes a symbol, and restricts nothing.
        has_cases = wording.means_otherwise(_words(sentence))
        for position, piece in enumerate(sentence):
            if isinstance(piece, str):
                before = (before + piece)[-300:]
                if not wording.only_joins(piece):
                    cue = piece[-20:] if wording.ends_in_condition_word(piece[-60:]) else ""
                continue
            after = _words(sentence[position + 1 : position + 2])
            cue = "if" if wording.starts_with_condition_word(after) else cue
            is_denied = wording.denies(before)
            is_cued, is_supposed = bool(cue) and not has_cases, wording.is_hypothetical(cue)
            is_equation = not all(formula.is_condition for formula in piece.formulas)
            attached = _take_qualifiers(sentence, position + 1, False) if is_equation else []
            for formula in piece.formulas:
                formula.context.attached += attached
                formula.context.leading = leading
                formula.context.is_hypothetical = is_denied or is_supposed
            # With a range of its own, `R_k = 0 for k > T` is a definition and not a condition.
            ranges = [f for f in (*attached, *leading) if isinstance(f, StatedRange)]
            stated = [fact for fact in piece.facts if not _is_limited(fact, ranges)]
            if wording.says_where_to_start(before[-40:]):
                stated = [fact for fact in stated if not isinstance(fact, Fixed)]
            if not is_denied:
                leads = (
                    f for f in stated if isinstance(f, StatedRange) or (is_cued and _is_setting(f))
                )
                leading = [*leading, *leads][-MAX_REMEMBERED:]
            if stated and all(isinstance(fact, StatedRange) for fact in stated):
                cue = cue and "for"  # "when t < T, δ_t = …" is still a definition
            nearby += filter(_is_usable, stated)
            self.remember(
                fact for fact in stated if not (is_denied and isinstance(fact, StatedRange))
            )
        return leading


def supposition(text: str) -> str:
    """The first clause that sounds like a condition. One that ends in a formula was read."""
    clauses = re.findall(f"([^,，:：;{_FORMULA}]+)(?:[,，:：;]|$)", text[-300:])
    return next((" ".join(words.split()) for words in clauses if wording.restricts(words)), "")


def _shows(piece: str | Inline) -> bool:
    return isinstance(piece, Inline) or bool(piece.strip())


def _is_setting(fact: Fact) -> bool:
    """Such as `ρ_t = 1`, `α_t = α` or `c_t = ρ_t`, as opposed to a formula."""
    if not isinstance(fact, Equal):
        return True
    is_renaming = isinstance(fact.right, terms.Named) and trees.forms(fact.right) == trees.forms(
        fact.left
    )
    return is_renaming or not trees.variables(fact.right)


def _is_limited(fact: Fact, ranges: Sequence[StatedRange]) -> bool:
    own = free_variables(fact.left) - {HORIZON} if isinstance(fact, Equal) else set()
    return any(own & limit.form.variables for limit in ranges)


def _is_usable(fact: Fact) -> bool:
    return type(fact) is not Fact and _is_setting(fact)


def _words(sentence: _Sentence) -> str:
    return " ".join(piece for piece in sentence if isinstance(piece, str))


def _wording(sentence: _Sentence) -> str:
    """The words, with a mark for each piece of math."""
    return "".join(
        piece if isinstance(piece, str) else _FORMULA if piece.formulas else _SYMBOL
        for piece in sentence
    )


def _take_qualifiers(sentence: _Sentence, start: int, leads_on: bool) -> list[Fact]:
    """The conditions of "… for t < T and n ≥ 1", whose ranges then bind nothing that follows."""
    run = dict(_qualifiers(sentence, start))
    if not run or (leads_on and not _CLAUSE_END.match(_words(sentence[max(run) + 1 :]))):
        return []  # "when λ = 1 we get" is on its way to the next display
    stated = [fact for piece in run.values() for fact in piece.facts]
    for piece in run.values():
        piece.facts = [fact for fact in piece.facts if not isinstance(fact, StatedRange)]
    return stated


def _qualifiers(sentence: _Sentence, start: int) -> Iterator[tuple[int, Inline]]:
    between, is_first = "", True
    for position, piece in enumerate(sentence[start : start + _MAX_QUALIFIERS], start):
        if isinstance(piece, str):
            between += piece[:100]
            continue
        joins = wording.only_qualifies(between) or (not is_first and wording.only_joins(between))
        is_condition = all(formula.is_condition for formula in piece.formulas)
        is_cued = is_condition or wording.ends_in_condition_word(between)
        if not (joins and is_cued and all(map(is_constant, piece.facts))):
            return
        yield position, piece
        between, is_first = "", False
