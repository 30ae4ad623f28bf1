"""The words around the calculations of an argument, the same in a terminal and in an export."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Basic

from symtd.errors import Phrase
from symtd.explain.argument import LIKELIHOOD_RATIO, Calculation, Demonstration, WrittenProof
from symtd.render import prose
from symtd.render.formulas.lines import unbroken
from symtd.render.formulas.printer import Printer
from symtd.render.prose import Math, Reference, Span

NO_ARGUMENT = (
    "A proof of this theorem was found and checked by machine, "
    "but none that is short enough to write out."
)
_LIKELIHOOD_RATIO = (
    "The probability of a trajectory is a product, in which only the probabilities of the actions "
    "depend on the parameter. By the product rule, its gradient is that probability times the sum "
    "of their scores. This is the likelihood ratio below. "
)
_FROM_LATER = "Assume for now that the claim holds one step later. "
_FROM_ALL_LATER = "Assume for now that these claims hold one step later. "
_HEADINGS = {"base": "Base case", "step": "Induction step", "direct": "Case"}


class Narrator:
    def __init__(self, argument: WrittenProof, printer: Printer, earlier_lemmas: int = 0) -> None:
        self._printer = printer
        self.references = {
            lemma: Reference("Lemma", number, f"lemma-{number - earlier_lemmas}")
            for number, lemma in enumerate(argument.lemmas, earlier_lemmas + 1)
        }

    def words(self, phrase: Phrase) -> list[Span]:
        return [self._span(part) for part in phrase.parts]

    def method(self, proof: Demonstration) -> list[Span]:
        descent, partners = proof.descent, self._partners(proof)
        words: list[Span] = []
        if any(LIKELIHOOD_RATIO in reason.parts for reason in proof.reasons):
            words.append(_LIKELIHOOD_RATIO)
        if descent is None:
            return words
        words += ["We prove this together with ", *partners, ". "] * bool(partners)
        if descent.kind == "contraction":
            return [*words, _FROM_ALL_LATER if partners else _FROM_LATER]
        way = " downward" * (descent.kind == "downward")
        words += [f"We use{way} induction on ", self._span(descent.variable)]
        if descent.is_widened:
            words += [", and prove the claim for all ", *self._listed(proof.given)]
        return [*words, ". "]

    def heading(self, proof: Demonstration, calculation: Calculation) -> str:
        is_plain = len(proof.calculations) == 1
        return "" if is_plain and not calculation.case else _HEADINGS[calculation.role]

    def setting(self, proof: Demonstration, calculation: Calculation) -> list[Span]:
        """What is assumed in one calculation."""
        words: list[Span] = ["Let ", *self._listed(calculation.case)] if calculation.case else []
        descent = proof.descent
        if descent and calculation.role == "step" and descent.kind != "contraction":
            earlier = prose.listed([self._span(value)] for value in descent.earlier)
            claims = "claims hold" if descent.partners else "claim holds"
            words += [", and suppose" if words else "Suppose", f" that the {claims} "]
            beyond = "smaller" if descent.kind == "upward" else "larger"
            words += ["with ", *earlier, " in place of "] if earlier else [f"for every {beyond} "]
            words.append(self._span(descent.variable))
            for variable, value in descent.along:
                words += [" and ", self._span(value), " in place of ", self._span(variable)]
        return [*words, ". "] if words else []

    def conclusion(self, proof: Demonstration) -> list[Span]:
        descent = proof.descent
        if descent is None or descent.kind != "contraction":
            return []
        if descent.factor is None or descent.partners:
            return [
                "Without that assumption, these steps give each gap between two sides from the "
                "gaps one step later, with a discount in every round. The gaps stay bounded while "
                "the discounts multiply, so each gap is 0. "
            ]
        factor = self._span(descent.factor)
        return [
            "Without that assumption, these steps show that the gap between the two sides is ",
            factor,
            " times the same gap one step later. Repeating this gives ever higher powers of ",
            factor,
            ", while the gaps stay bounded. So the gap is 0. ",
        ]

    def _partners(self, proof: Demonstration) -> list[Span]:
        partners = proof.descent.partners if proof.descent else ()
        return prose.listed([self.references[p]] for p in partners if p in self.references)

    def _listed(self, conditions: Sequence[Basic]) -> list[Span]:
        return prose.listed([Math(text)] for text in self._printer.conditions(conditions))

    def _span(self, part: object) -> Span:
        if isinstance(part, Demonstration):
            return self.references[part]
        if not isinstance(part, Basic):
            return str(part)
        printer = self._printer
        return Math(
            printer.condition(part) if part.is_Relational else unbroken(printer.as_it_is(part))
        )
