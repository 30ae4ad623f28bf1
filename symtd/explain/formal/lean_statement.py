"""What Lean is asked to prove, in the user's names. A reader has to check this part."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from symtd.explain.formal.index_text import (
    IndexText,
    IndexTexts,
    condition_text,
    in_order,
    index_text,
)
from symtd.explain.formal.lean_names import identifier
from symtd.explain.formal.lean_terms import (
    Assumption,
    FunctionLaw,
    Signature,
    TermWriter,
    is_vector,
    signature,
)
from symtd.explain.formal.line_breaks import comment
from symtd.kernel.certificate import Certificate
from symtd.kernel.totality import premises
from symtd.statement import terms
from symtd.statement.claims import Region, Statement
from symtd.statement.linear import Linear, written
from symtd.statement.traversal import subterms

_MOST_BARE_NUMBERS = 50
_FIELD = "(K : Type) [Field K] [IsCharP K 0]"


@dataclass(frozen=True)
class LeanStatement:
    """The proof introduces the binders and hypotheses in the order in which `lines` has them."""

    statement: Statement
    certificate: Certificate
    meanings: Mapping[str, str]

    @cached_property
    def parts(self) -> list[terms.Term]:
        return list(subterms(*self.statement.roots, *premises(self.statement)))

    @cached_property
    def inputs(self) -> list[Signature]:
        found = {each for term in self.parts if (each := signature(term))}
        own = (each for each in found if each[0] != "defined")
        return sorted(own, key=lambda each: (each[0] != "input", len(self._type(each)), each[1]))

    @cached_property
    def defined(self) -> list[Signature]:
        return [("defined", n, len(d.parameters)) for n, d in self.statement.definitions.items()]

    @property
    def flags(self) -> list[Signature]:
        return [each for each in self.inputs if each[1] in self.statement.binary]

    @property
    def indices(self) -> list[str]:
        return [i for i in self.statement.indices if i not in self.certificate.weakening.spare]

    @cached_property
    def has_dimension(self) -> bool:
        return any(isinstance(term, terms.Dot) for term in self.parts)

    @cached_property
    def is_about_vectors(self) -> bool:
        return any(is_vector(side, self.statement) for side in self.statement.roots[:2])

    @cached_property
    def _names(self) -> dict[Signature, str]:
        names: dict[Signature, str] = {}
        for each in (*self.defined, *self.inputs):
            role, name, _ = each
            is_open = role == "input" and name in self.statement.definitions
            taken = {*names.values(), *self._coordinates}
            spelled = identifier(name, taken)
            if is_open:
                spelled = identifier(identifier(name, ()).strip("«»'") + "₀", taken)
            names[each] = name if role == "function" and name not in taken else spelled
        return names

    @property
    def _coordinates(self) -> list[str]:
        return ["j", "d"] if self.statement.vectors or self.has_dimension else []

    @cached_property
    def _writer(self) -> TermWriter:
        numbers = sum(isinstance(part, terms.Number | terms.Power) for part in self.parts)
        is_short = numbers <= _MOST_BARE_NUMBERS
        return TermWriter(self.statement, self._names, self._binder, bare_numbers=is_short)

    def _binder(self, variable: str, at: IndexTexts) -> str:
        taken = {*self._names.values(), *self._coordinates, *(index.text for index in at.values())}
        return identifier(written(variable), taken)

    def _bound(self, variables: Iterable[str]) -> dict[str, IndexText]:
        at: dict[str, IndexText] = {}
        for variable in variables:
            at[variable] = IndexText(self._binder(variable, at), Linear.variable(variable))
        return at

    def _type(self, each: Signature) -> str:
        role, name, arity = each
        if role == "function":
            return "K → " * arity + "K"
        return "Int → " * (arity + (name in self.statement.vectors)) + "K"

    def _typed(self, signatures: Iterable[Signature]) -> list[str]:
        groups: list[tuple[list[str], str]] = []
        for each in signatures:
            if not groups or groups[-1][1] != self._type(each):
                groups.append(([], self._type(each)))
            groups[-1][0].append(self._names[each])
        return [f"({' '.join(names)} : {kind})" for names, kind in groups]

    def lines(self, assumed: Iterable[Assumption]) -> Iterator[str]:
        inputs = [*self._typed(self.inputs), *["(d : Int)"] * self.has_dimension]
        defined = self._typed(self.defined)
        names = [self._names[each] for each in self.inputs] + ["d"] * self.has_dimension
        holds = " ".join(["Definitions", *names, *(self._names[each] for each in self.defined)])
        yield from self._remarks()
        if defined:
            yield f"def Definitions {' '.join(inputs + defined)} : Prop :="
            equations = [f"  ({self._equation(name)})" for name in self.statement.definitions]
            yield from [f"{equation} ∧" for equation in equations[:-1]] + [equations[-1], ""]
        yield "def Claim : Prop :="
        yield f"  ∀ {' '.join([_FIELD, *inputs, *defined])},"
        yield from (f"  {self._is_flag(flag)} →" for flag in self.flags)
        if defined:
            yield f"  {holds} →"
        at = self._bound(self.indices)
        if variables := [*map(str, at.values()), *["j"] * self.is_about_vectors]:
            regions = [" ∧ ".join(_conditions(r, at)) or "True" for r in self.statement.regions]
            given = " ∨ ".join(f"({r})" if regions[1:] else r for r in regions) or "False"
            yield f"  ∀ {' '.join(variables)} : Int, {given} →"
        else:
            yield "  True →"
        yield from (f"  {hypothesis} →" for hypothesis in self._given(assumed, at))
        yield f"    {self._writer.text(self.statement.left, at, 51)}"
        yield f"    = {self._writer.text(self.statement.right, at, 51)}"
        if defined:
            yield from ("", "-- So the claim is not true merely because the equations conflict.")
            yield "def Solvable : Prop :="
            yield f"  ∀ {' '.join([_FIELD, *inputs])},"
            yield f"  ∃ {' '.join(defined)}, {holds}"

    def _equation(self, name: str) -> str:
        definition, terminations = self.statement.definitions[name], self.certificate.terminations
        at = self._bound(definition.parameters)
        variables = [*map(str, at.values()), *["j"] * (name in self.statement.vectors)]
        domain = _conditions(terminations[name].domain if name in terminations else (), at)
        left = " ".join([self._names["defined", name, len(at)], *variables])
        equation = f"{left} = {self._writer.text(definition.body, at, 1)}"
        return f"∀ {' '.join(variables)} : Int, {' → '.join([*domain, equation])}"

    def _is_flag(self, flag: Signature) -> str:
        at = self._bound(f"t#{n}" for n in range(flag[2]))
        entry = " ".join([self._names[flag], *map(str, at.values())])
        return _for_all(at, (), f"{entry} = 0 ∨ {entry} = 1")

    def _given(self, assumed: Iterable[Assumption], at: IndexTexts) -> Iterator[str]:
        for premise in premises(self.statement):
            equation = f"{self._writer.text(premise, at, 51)} = 0"
            yield f"(∀ j : Int, {equation})" if is_vector(premise, self.statement) else equation
        for each in assumed:
            if isinstance(each, FunctionLaw):
                yield f"({each.text.replace('@', self._names['function', each.function, 2])})"
                continue
            own = self._bound(each.variables)
            text = self._writer.text(each.term, own or at, 51)
            yield _for_all(own, each.region, f"{text} ≠ 0") if own else f"{text} ≠ 0"

    def _remarks(self) -> Iterator[str]:
        statement, names = self.statement, self._names
        for each, name in names.items():
            if each[1] in self.meanings and (
                each in self.defined or each[1] not in statement.definitions
            ):
                yield comment(f"{name}: {self.meanings[each[1]].replace('$', '')}")
        solved = {clause.left.name for clause in statement.draft.clauses if clause.written is None}
        remarks: Mapping[str, list[str]] = {
            "Vectors, whose last argument is a coordinate: {}.": [
                names[each] for each in names if each[1] in statement.vectors
            ],
            "These depend on an index of the claim, such as T, and take it last: {}.": [
                names[each]
                for each in self.defined
                if each[2] > statement.definitions[each[1]].arity
            ],
            "Arbitrary values, for the entries that no equation fixes: {}.": [
                names[each]
                for each in self.inputs
                if each[0] == "input" and each[1] in statement.definitions
            ],
            "An equation among the conditions is solved for: {}.": [
                names[each] for each in self.defined if each[1] in solved
            ],
            "Arbitrary functions, so the usual ones are included: {}.": [
                names[each] for each in self.inputs if each[0] == "function"
            ],
            "Arbitrary here, since the proof does not need their equations: {}.": [
                identifier(name, ()) for name in sorted(self.certificate.weakening.arbitrary)
            ],
        }
        yield from (f"-- {text.format(', '.join(each))}" for text, each in remarks.items() if each)


def _for_all(at: IndexTexts, region: Region, claim: str) -> str:
    binders = f"∀ {' '.join(map(str, at.values()))} : Int, " * bool(at)
    return f"({binders}{' → '.join([*_conditions(region, at), claim])})"


def _conditions(region: Region, at: IndexTexts) -> list[str]:
    spell = partial(index_text, variable=at.__getitem__)
    return [condition_text(condition, spell) for condition in in_order(region)]
