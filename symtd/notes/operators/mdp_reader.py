"""A step as it reads in an MDP, where π, p, r, v_π and q_π mean what they do in the textbook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from symtd.errors import UndecidedError
from symtd.notes import lexicon
from symtd.notes.definitions.clauses import NoteClause
from symtd.notes.meaning.entities import EntityTable
from symtd.notes.meaning.term_reader import Where
from symtd.notes.operators.unfolding import (
    Rule,
    Rules,
    UnfoldingReader,
    as_integral,
    draws,
    dummies,
)
from symtd.notes.parsing import syntax
from symtd.notes.parsing.grammar import parse
from symtd.notes.parsing.syntax import Node
from symtd.notes.parsing.typesetting import latex
from symtd.notes.spelling import letter_of
from symtd.notes.tokens import Tokens, all_texts, split, texts
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON, Point, PointSort, Quantity, Term, Visit
from symtd.statement.traversal import bottom_up, own_forms, rebuilt, subterms

DISCOUNT = terms.Scalar("gamma")
TARGET = "pi"
_SORTS: dict[str, PointSort] = {
    "s": "state",
    "x": "state",
    "a": "action",
    "u": "action",
    "r": "reward",
}
_POLICIES = (r"\pi", "b", r"\mu", r"\beta")
_WEIGHTS = ("w", r"\theta", r"\phi", r"\tau")  # and the trajectory: arguments that are implied
_S, _A, _R = ("state",), ("action",), ("reward",)


@dataclass(frozen=True)
class Habits:
    """What the note leaves its reader to know."""

    delay: int  # 1 if the first reward is R_1, and 0 if it is r_0
    usual: frozenset[Rule] = frozenset()  # definitions that agree with the textbook's
    is_endless: bool = False  # the rewards go on past T, as they do where all of them are 0


class MdpReader(UnfoldingReader):
    def __init__(self, notation: EntityTable, rules: Rules, habits: Habits) -> None:
        super().__init__(notation, rules)
        self._habits = habits
        self.templates = {DISCOUNT.name: r"\gamma", TARGET: r"\pi"}
        self.recurrences: dict[str, list[NoteClause]] = {}
        self.textbook: dict[str, None] = {}  # symbols that were given their usual meaning

    def _term(self, node: Node, where: Where) -> Term:
        has_reward = "r" in map(letter_of, where.scope)  # then `(r + 1)` and `2r` are no indices
        match node:
            case syntax.Terms(signed) if has_reward:
                return self._sum(signed, where)
            case syntax.Factors(parts) if has_reward:
                return self._product(parts, where)
            case syntax.Name(head, (), (), None) if head in where.scope and letter_of(head) == "r":
                return self._point(head, where)
            case syntax.Name(head, (), (), None) if letter_of(head) in _SORTS:
                raise UndecidedError(f"{head} is used as a number")
            case syntax.Operator("expectation"):
                return self._expectation(node, where)
            case syntax.Operator("derivative"):
                return self._gradient(node, where)
            case syntax.Indicator(event) if len(sides := split(event, ["="])) == 2:
                points = tuple(filter(None, (self._argument(side, where) for side in sides)))
                if len(points) == 2 and len(set(_sorts(points))) == 1:
                    return Quantity("equal", points)
        if isinstance(node, syntax.Opaque | syntax.Indicator | syntax.Operator | syntax.Transposed):
            raise UndecidedError("it has more than the quantities of an MDP")
        return super()._term(node, where)

    def _product(self, nodes: Sequence[Node], where: Where) -> Term:
        if sum(isinstance(node, syntax.Name) and "mathbf" in node.head for node in nodes) > 1:
            raise UndecidedError("it multiplies vectors")
        return self._multiplied(nodes, where)

    def _name(self, node: syntax.Name, where: Where) -> Term:
        if self._is_power(node, where):
            base = self._term(replace(node, superscript=()), where)
            return self._power(base, node.superscript, where)
        points = self._points(node, where)
        if quantity := self._quantity(node, points):
            return quantity
        rule = next((r for r in self._rules(node.head) if self._fitted(r, node, where)), None)
        if (not rule or rule in self._habits.usual) and (
            usual := self._usual(node, points, where, is_defined=bool(rule))
        ):
            self.used |= dict.fromkeys([rule] if rule else [])
            return usual
        found = self._recurrence(node, where) or self._unfolded(node, where)
        return found or self._arbitrary(node, points, where)

    def _recurrence(self, node: syntax.Name, where: Where) -> Term | None:
        """With its base cases, it is left to the engine's induction."""
        rules = [rule for rule in self._rules(node.head) if rule.symbol.arguments is None]
        if node.arguments is not None or not any(rule.is_circular for rule in rules):
            return None
        entry = self.notation.name(node, where.scope)
        if not isinstance(entry, terms.Entry) or entry.name in self.recurrences:
            return entry if isinstance(entry, terms.Entry) else None
        letters = self._indices.letters - {self._indices.horizon}
        own: dict[Rule, tuple[terms.Entry, dict[str, str]]] = {}
        for rule in sorted(rules, key=lambda rule: rule.is_circular):
            scope = {x: f"°{self._indices.variable(x)}" for x in all_texts(rule.left) & letters}
            left = self.notation.name(rule.symbol, scope)
            if isinstance(left, terms.Entry) and left.name == entry.name:
                own[rule] = left, scope
        if len(own) < 2 or sum(rule.is_circular for rule in own) != 1:
            return None
        clauses = self.recurrences[entry.name] = []
        for rule, (left, scope) in own.items():
            clauses.append(NoteClause(left, self._term(parse(rule.right), Where(scope))))
        self.used |= dict.fromkeys(own)
        self.templates[entry.name] = self.notation[entry.name].template
        return entry

    def _point(self, letter: str, where: Where) -> Point:
        spelled, bound, serial = where.scope.get(letter, letter).partition("#")
        primes = spelled.count("'")  # the printer writes s2 as s'
        name = "".join(filter(str.isalpha, spelled)) + (str(primes + 1) if primes else "")
        return Point(_SORTS[letter_of(letter).lower()], name + bound + serial)

    def _argument(self, tokens: Tokens, where: Where) -> Point | Visit | None:
        letter = tokens[0].text if tokens else ""
        if not (sort := _SORTS.get(letter_of(letter).lower())) or "mathbf" in letter:
            return None
        if len(tokens) == 1:
            is_point = letter_of(letter).islower() or letter in where.scope
            return self._point(letter, where) if is_point else None
        time = (
            self._indices.read(tokens[1].parts[0], where.scope)
            if texts(tokens[1:]) == ["_"]
            else None
        )
        if not isinstance(time, Linear) or letter != letter_of(letter):
            return None
        return Visit(sort, time + (sort == "reward") * (1 - self._habits.delay))

    def _points(self, node: syntax.Name, where: Where) -> tuple[Term, ...]:
        """Its arguments but for the weights, in the order of `p(s'|s, a)` for `P_{ss'}^a`."""
        if node.arguments is None:
            scripts = [
                (token,) for token in (*node.subscript, *node.superscript) if token.text != ","
            ]
            found = [self._argument(script, where) for script in scripts]
            found = [found[1], found[0], found[2]] if len(found) == 3 else found
            return tuple(filter(None, found)) if all(found) and letter_of(node.head) in "PR" else ()
        written = split(node.arguments, [",", "|", ";"])
        written = [
            split(part, ["="])[-1]
            for part in written
            if len(part) != 1 or part[0].text.replace(r"\mathbf", "").strip("{}") not in _WEIGHTS
        ]
        found = [self._argument(part, where) for part in written]
        if not all(found):
            raise UndecidedError(f"an argument of {node.head} is no state or action")
        return tuple(filter(None, found))

    def _quantity(self, node: syntax.Name, points: tuple[Term, ...]) -> Term | None:
        letter, sorts = letter_of(node.head), _sorts(points)
        has_bar = "|" in texts(node.arguments or ())
        is_plain = node.arguments is None or not (node.subscript or node.superscript)
        is_plain &= node.head in (letter, rf"\mathcal{{{letter}}}")
        if letter in _POLICIES and sorts == _A + _S and (has_bar or letter == r"\pi"):
            return Quantity("policy", points, self._policy(node))
        if letter == r"\pi" and sorts == _S + _A and not has_bar:
            return Quantity("policy", points[::-1], self._policy(node))
        if letter in "pP" and is_plain and (has_bar or node.arguments is None):
            if sorts == _R + _S + _S + _A:
                return Quantity("joint", (points[1], points[0], *points[2:]))
            if sorts in (_S + _S + _A, _S + _R + _S + _A):
                return Quantity("p" if len(sorts) == 3 else "joint", points)
        if letter in "rR" and is_plain and sorts == _S + _A:
            return Quantity("r", points)
        return None

    def _value(self, node: syntax.Name, points: tuple[Term, ...]) -> Term | None:
        scripts = (*node.subscript, *node.superscript)
        policy = self._named_policy(scripts) if scripts else TARGET
        letter, sorts = letter_of(node.head).lower(), _sorts(points)
        if not policy or (letter, sorts) not in (("v", _S), ("q", _S + _A), ("a", _S + _A)):
            return None
        v = Quantity("v", (points[0], DISCOUNT), policy)
        q = Quantity("q", (*points, DISCOUNT), policy)
        return {"v": v, "q": q}.get(letter) or terms.difference(q, v)

    def _usual(
        self, node: syntax.Name, points: tuple[Term, ...], where: Where, is_defined: bool
    ) -> Term | None:
        """A plain V is an estimate, unless the note defines it as the true value."""
        found: Term | None = None
        time = self._indices.read(node.subscript, where.scope) if node.subscript else None
        if (
            node.arguments
            and (node.subscript or node.superscript or is_defined)
            and len(node.head) == 1
        ):
            found = self._value(node, points)
        elif isinstance(time, Linear) and not node.superscript and node.arguments is None:
            if node.head in lexicon.REWARDS:
                return Visit("reward", time + 1 - self._habits.delay)
            if node.head == "G":
                k = Linear.variable(name := f"k#{where.depth}g")
                body = terms.Mul((terms.Power(DISCOUNT, k), Visit("reward", time + k + 1)))
                found = terms.Sum(name, Linear(), None, body)
            if node.head == r"\rho":
                step = (Visit("action", time), Visit("state", time))
                behaviour = terms.Power(Quantity("policy", step, "b"), Linear((), -1), True)
                found = terms.Mul((Quantity("policy", step, TARGET), behaviour))
                self.templates["b"] = "b"
        if found and not is_defined:
            self.textbook[label(node) if node.arguments else f"{node.head}_t"] = None
        return found

    def _arbitrary(self, node: syntax.Name, points: tuple[Term, ...], where: Where) -> Term:
        """Anything else with a time for its index could depend on the past or on the future."""
        symbol = self.notation.name(replace(node, arguments=None), where.scope)
        is_constant = letter_of(node.head) in (*lexicon.PARAMETERS, "b", "c") and not node.arguments
        is_function = (
            r"\tau" not in texts(node.arguments or ())
            and node.arguments
            and points
            and letter_of(node.head) not in "Gg"
        )
        if not isinstance(symbol, terms.Named) or not (
            is_function or (is_constant and isinstance(symbol, terms.Scalar))
        ):
            raise UndecidedError(f"the note does not say what {label(node)} depends on")
        template, indices = self.notation[symbol.name].template, own_forms(symbol)
        if not is_function:
            self.templates[symbol.name] = template
            return symbol
        weights = "".join(w for w in _WEIGHTS if w in texts(node.arguments or ())).replace("\\", "")
        name = f"{symbol.name}{weights}_{''.join(sort[0] for sort in _sorts(points))}"
        slots = ", ".join(f"#{len(indices) + n + 1}" for n in range(len(points)))
        self.templates[name] = f"{template}({slots})" if indices else template
        return terms.Apply(name, (*map(terms.Index, indices), *points))

    def _policy(self, node: syntax.Name) -> str:
        """π and π_θ are one policy."""
        own = replace(node, subscript=()) if texts(node.subscript) == [r"\theta"] else node
        if all_texts((*node.subscript, *node.superscript)) & self._indices.letters - {"k"}:
            raise UndecidedError("its policy changes with time")
        spelled = label(own)
        name = "".join(filter(str.isalnum, spelled.replace("'", "prime").replace("*", "star")))
        self.templates[name] = spelled
        return name

    def _named_policy(self, tokens: Tokens) -> str | None:
        if not tokens or letter_of(tokens[0].text) not in _POLICIES or "," in texts(tokens):
            return None
        return self._policy(node) if isinstance(node := parse(tokens), syntax.Name) else None

    def _fold(self, node: syntax.WrittenFold, where: Where) -> Term:
        fold = super()._fold(node, where)
        return _endless(fold) if self._habits.is_endless else fold

    def _filled(self, parts: Sequence[Term | None], is_sum: bool, where: Where) -> list[Term]:
        filled = super()._filled(parts, is_sum, where)
        return [_endless(part) for part in filled] if self._habits.is_endless else filled

    def _over_set(
        self, node: syntax.WrittenFold, letter: str, left_out: Tokens, where: Where
    ) -> Term:
        (variable, domain), *others = dummies(node.below)
        sort = _SORTS.get(letter_of(variable[0].text).lower())
        if not node.is_sum or domain or node.above or not sort:
            raise UndecidedError("it sums over more than states, actions and rewards")
        body: Node = syntax.Factors(node.factors)
        if others:
            body = replace(node, below=node.below[texts(node.below).index(",") + 1 :])
        whole = self._over(variable, sort, body, where)
        return (
            terms.difference(whole, self._at(node, letter, left_out, where)) if left_out else whole
        )

    def _over(self, variable: Tokens, sort: PointSort, body: Node, where: Where) -> Term:
        letter = variable[0].text
        inner = where.inside(letter, f"{letter.lower()}#{next(self._serial)}")
        point, term = self._point(letter, inner), self._term(body, inner)
        if len(variable) > 1:  # as Σ over A_t
            visit = self._argument(variable, where)
            if any(isinstance(part, terms.Expectation) for part in subterms(term)):
                raise UndecidedError(f"it sums an expectation over {latex(variable)}")
            term = bottom_up(term, lambda t, parts: point if t == visit else rebuilt(t, parts))
        return terms.SumOver(point, term)

    def _expectation(self, node: syntax.Operator, where: Where) -> Term:
        if found := as_integral(node, ()):
            integral, weight = found
            if points := self._points(weight, where):
                [sort, *_] = _sorts(points)
                if self._quantity(weight, points):
                    return self._over(integral.given, sort, integral.operand, where)
        policies, known = [], []
        is_whole = bool(
            {r"\infty", r"\mathbb{N}"} & all_texts(node.scripts[0])
        )  # as s_{0:∞}, a_{0:∞}
        is_whole = (
            is_whole
            and not node.given
            and all_texts(node.scripts[0]).isdisjoint({r"\sim", "+", "t"})
        )
        for variable, law in () if is_whole else draws(node.scripts[0]):
            point = self._argument(variable, where)
            policies.append(self._named_policy(law or variable))
            if (
                isinstance(point, Visit)
                and point.sort == "action"
                and policies[-1]
                and not node.given
            ):
                known.append(Visit("state", point.time))
            elif texts(variable) != [r"\tau"] and (law or not policies[-1]):
                raise UndecidedError(f"the distribution of {latex(variable)} is not understood")
        times: set[Linear] = {visit.time for visit in known}
        given: dict[PointSort, Term] = {visit.sort: visit for visit in known}
        for condition in filter(None, split(node.given, [",", ";"])):
            visit, *values = (self._argument(side, where) for side in split(condition, ["="]))
            if (
                isinstance(visit, Visit)
                and all(values)
                and _sorts(values[:1]) in ((), (visit.sort,))
            ):
                times.add(visit.time)
                given[visit.sort] = values[0] or visit if values else visit
            elif texts(condition) == [r"\theta"]:
                policies.append(TARGET)
            elif policy := self._named_policy(condition):
                policies.append(policy)
            else:
                raise UndecidedError(f"the condition {latex(condition)} is not understood")
        if (
            len(times) > 1
            or len({*filter(None, policies)}) > 1
            or sorted(given)[::-1] not in ([], ["state"], ["state", "action"])
        ):
            raise UndecidedError("it conditions on more than the state and the action of one step")
        body = self._term(node.operand, where)
        bound = {part.variable for part in subterms(body) if isinstance(part, terms.SumOver)}
        for part in subterms(body):
            if (
                isinstance(part, Point)
                and part not in {*bound, *given.values()}
                and "#" not in part.name
            ):
                raise UndecidedError(f"it is unclear whether {part.name} is random")
        policy = next(filter(None, policies), None) or self._acting(body)
        order = tuple(given[sort] for sort in sorted(given, reverse=True))
        return terms.Expectation(policy, min(times, default=Linear()), order, body)

    def _acting(self, body: Term) -> str:
        """With a ratio of two policies in it, the data come from the one below the bar."""
        below = (t.base for t in subterms(body) if isinstance(t, terms.Power) and t.divides)
        return next((t.policy for t in below if isinstance(t, Quantity) and t.policy), TARGET)

    def _gradient(self, node: syntax.Operator, where: Where) -> Term:
        """Only a baseline is known not to depend on the policy's weights."""
        if [*map(letter_of, texts(node.scripts[0]))] not in ([], [r"\theta"]):
            raise UndecidedError("it has a derivative by more than the policy's weights")
        match body := self._term(node.operand, where):
            case terms.Elementary("log", Quantity("policy", points, policy)) if policy == TARGET:
                return Quantity("score", points, policy)
        for part in subterms(body):
            if isinstance(part, terms.Apply) and self.templates[part.name] != "b":
                raise UndecidedError(
                    f"it is unclear whether {self.templates[part.name]} depends on the policy"
                )
        return terms.Gradient(TARGET, body)


def label(node: syntax.Name) -> str:
    scripts = (("_", node.subscript), ("^", node.superscript))
    return node.head + "".join(f"{sign}{{{latex(script)}}}" for sign, script in scripts if script)


def _sorts(points: Sequence[Term | None]) -> tuple[PointSort, ...]:
    return tuple(point.sort for point in points if isinstance(point, Point | Visit))


def _endless(term: Term) -> Term:
    is_episode = isinstance(term, terms.Sum) and term.upper and term.upper.coefficient(HORIZON) > 0
    return replace(term, upper=None) if isinstance(term, terms.Sum) and is_episode else term
