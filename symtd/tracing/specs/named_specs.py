"""The specs that have names, built from the catalogue's definitions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache

from sympy import Eq, Expr, Ge, Gt, IndexedBase, Le, Min, Piecewise, Sum, Symbol

from symtd.errors import InputError
from symtd.statement.vocabulary import binary
from symtd.theorems import common_definitions
from symtd.theorems.common_definitions import equation, td_error
from symtd.theorems.symbols import A, G, Gn, Q, R, T, alpha, gamma, gamma_, k, lam, n, rho, t, v
from symtd.tracing.specs.formulas import Formulas
from symtd.tracing.specs.spec import Spec

WHITENED, TERMINAL, DROPPED = "whitened", "terminal-time-limit", "drop-truncated"
GROUP_Z_SCORE = "grpo"
OWN_KINDS = ("array", "flags", "number")

terminated, truncated, goes_on = map(IndexedBase, ("terminated", "truncated", "goes_on"))
successor, final_value = IndexedBase("successor"), IndexedBase("final_value")
skipped, upcoming, elsewhere = map(IndexedBase, ("skipped", "upcoming", "elsewhere"))
_THRESHOLDS = frozenset({"rho_bar", "c_bar", "pg_rho_bar"})
_MASK = 1 - skipped[t]


def _rates(*rates: Expr) -> list[Expr]:
    return [side(rate, end, evaluate=False) for rate in rates for side, end in ((Ge, 0), (Le, 1))]


@dataclass(frozen=True)
class _Steps:
    """Steps 0 to T - 1, among which episodes can end."""

    time_limit: str = ""  # TERMINAL, DROPPED, or nothing for a bootstrap
    has_varying_discount: bool = False
    thresholds: frozenset[str] = frozenset()  # the others are 1

    @property
    def gamma(self) -> Expr:
        return gamma_[t] if self.has_varying_discount else gamma

    @property
    def discount(self) -> Expr:
        return self.gamma * (1 - terminated[t]) * (1 - truncated[t] if self.time_limit else 1)

    def reward(self, estimate: Expr = v[t]) -> Expr:
        """A step that is dropped has its own estimate as its target."""
        return R[t] + truncated[t] * (estimate - R[t]) if self.time_limit == DROPPED else R[t]

    @property
    def error(self) -> Expr:
        return td_error(self.reward(), self.discount, successor[t], v[t])

    def clipped(self, threshold: str, step: Expr = t) -> Expr:
        limit = Symbol(threshold) if threshold in self.thresholds else 1
        return Min(limit, rho[step], evaluate=False)

    def spec(
        self, output: Expr, where: Sequence[Eq], *given: Expr, **arguments: Expr | int
    ) -> Spec:
        """`final_value` is free where an episode ends."""
        lasts = (1 - terminated[t]) * (1 - truncated[t])
        rollout = [
            equation(goes_on[T - 1], 0),
            equation(goes_on[t], lasts),
            equation(successor[t], goes_on[t] * v[t + 1] + (1 - goes_on[t]) * final_value[t]),
        ]
        thresholds = {name: Symbol(name) for name in sorted(self.thresholds)}
        positive = [Gt(value, 0, evaluate=False) for value in (rho[t], *thresholds.values())]
        flags = [binary(terminated), binary(truncated)]
        return Spec(
            output,
            [*rollout, *where],
            [*_rates(gamma, self.gamma, lam), *positive, *flags, *given],
            {
                "rewards": R[t],
                "values": v[t],
                "next_values": successor[t],
                "last_value": successor[T - 1],
                "all_values": Piecewise((v[t], t < T), (successor[T - 1], True)),
                "terminated": terminated[t],
                "truncated": truncated[t],
                "ended": 1 - lasts,
                "continues": 1 - terminated[t],
                "episode_starts": terminated[t - 1],
                "all_episode_starts": terminated[t - 1],
                "last_terminated": terminated[T - 1],
                "ratios": rho[t],
                "gamma": gamma,
                **({"gammas": gamma_[t]} if self.has_varying_discount else {}),
                "discounts": self.gamma * (1 - terminated[t]),
                "lam": lam,
                **thresholds,
                **arguments,
            },
        )


def _advantages(steps: _Steps) -> list[Eq]:
    return common_definitions.gae(A, steps.error, steps.gamma * lam * goes_on[t])


def _lambda_return(steps: _Steps, decay: Expr | int = lam) -> Spec:
    where = common_definitions.lambda_return(
        G, steps.reward(), steps.discount, successor[t], decay * goes_on[t], 0
    )
    return steps.spec(G[t], where)


def _n_step_return(steps: _Steps) -> Spec:
    recursion = common_definitions.n_step_recursion(
        Gn, steps.reward(), steps.discount, successor[t], goes_on[t]
    )
    return steps.spec(Gn[t, n], [equation(Gn[T, n], 0), *recursion], n >= 1, n=n)


def _vtrace_targets(steps: _Steps) -> list[Eq]:
    carry = steps.gamma * steps.clipped("c_bar") * goes_on[t]
    return common_definitions.vtrace(G, v, steps.error, steps.clipped("rho_bar"), carry)


def _vtrace_advantage(steps: _Steps) -> Spec:
    onward = successor[t] + goes_on[t] * (G[t + 1] - v[t + 1])
    weight = steps.clipped("pg_rho_bar" if "pg_rho_bar" in steps.thresholds else "rho_bar")
    error = td_error(steps.reward(), steps.discount, onward, v[t])
    return steps.spec(weight * error, _vtrace_targets(steps))


def _retrace(steps: _Steps) -> Spec:
    carry = lam * steps.clipped("c_bar", t + 1) * goes_on[t]
    where = common_definitions.retrace(
        G, steps.reward(Q[t]), steps.discount, successor[t], Q[t + 1], carry, 0
    )
    return steps.spec(G[t], where, q_values=Q[t])


def _td_lambda(steps: _Steps) -> Spec:
    total = Sum(alpha * A[k] * (1 - elsewhere[k]), (k, 0, T - 1))
    given = [*_rates(alpha), binary(elsewhere)]
    return steps.spec(total, _advantages(steps), *given, visits=1 - elsewhere[t], alpha=alpha)


def _on_tokens(output: Expr) -> Spec:
    """A skipped token takes no time: it hands on the value and the advantage of the next one."""
    error = _MASK * td_error(R[t], gamma, upcoming[t + 1], v[t])
    where = [
        equation(upcoming[T], 0),
        equation(upcoming[t], _MASK * v[t] + skipped[t] * upcoming[t + 1]),
        *common_definitions.gae(A, error, _MASK * gamma * lam + skipped[t]),
        *common_definitions.gae(G, _MASK * R[t], _MASK * gamma + skipped[t]),
    ]
    arguments = {"rewards": R[t], "values": v[t], "mask": _MASK, "gamma": gamma, "lam": lam}
    return Spec(output, where, [*_rates(gamma, lam), binary(skipped)], arguments, _MASK)


def _on_group(output: Expr, smallest: int = 1) -> Spec:
    return Spec(output, given=[smallest <= T], arguments={"rewards": R[t]})


_TOTAL = Sum(R[k], (k, 0, T - 1))

ON_STEPS: dict[str, Callable[[_Steps], Spec]] = {
    "gae": lambda steps: steps.spec(A[t], _advantages(steps)),
    "lambda-return": _lambda_return,
    "discounted-return": lambda steps: _lambda_return(steps, 1),
    "n-step-return": _n_step_return,
    "vtrace": lambda steps: steps.spec(G[t], _vtrace_targets(steps)),
    "vtrace-advantage": _vtrace_advantage,
    "retrace": _retrace,
    "td-lambda": _td_lambda,
}
_OTHERS: dict[str, Callable[[], Spec]] = {
    "token-gae": lambda: _on_tokens(A[t]),
    "token-lambda-return": lambda: _on_tokens(A[t] + v[t]),
    "token-return": lambda: _on_tokens(G[t]),
    "rloo": lambda: _on_group(R[t] - (_TOTAL - R[t]) / (T - 1), 2),
    "group-baseline": lambda: _on_group(R[t] - _TOTAL / T),
    GROUP_Z_SCORE: lambda: replace(_on_group(R[t], 2), whitened=True),
}
NAMES = (*ON_STEPS, *_OTHERS)
# A function that takes none of these inputs is not worth trying against that spec.
TELLING_INPUTS = {
    "gae": {"values", "all_values"},
    "lambda-return": {"lam"},
    "n-step-return": {"n"},
    "vtrace": {"ratios"},
    "vtrace-advantage": {"ratios"},
    "retrace": {"q_values"},
    "td-lambda": {"visits"},
    **{name: {"mask"} for name in _OTHERS if name.startswith("token")},
}


def named(name: str, mentioned: Set[str]) -> Formulas:
    """`name` may have variants after a `+`. `mentioned` has the inputs that the user speaks of."""
    base, *variants = (part.strip() for part in name.split("+"))
    if base not in NAMES:
        raise InputError(
            f"the spec must be a Spec, a function or one of {', '.join(NAMES)}, not {name!r}"
        )
    time_limit, *others = [variant for variant in variants if variant != WHITENED] or [""]
    if (
        others
        or "" in variants
        or time_limit not in ("", *((TERMINAL, DROPPED) if base in ON_STEPS else ()))
    ):
        offer = f", and one of +{TERMINAL} and +{DROPPED}" if base in ON_STEPS else ""
        raise InputError(f"{base} can take +{WHITENED}{offer}, but {name!r} is no spec")
    steps = _steps(mentioned, time_limit) if base in ON_STEPS else _Steps()
    formulas = _read(base, steps)
    return replace(
        formulas, name=f"the {name} spec", whitened=formulas.whitened or WHITENED in variants
    )


def family(name: str) -> str:
    """Specs of one family have the same inputs. That of a group's rewards has no name."""
    return "steps" if name in ON_STEPS else "tokens" if name.startswith("token") else ""


def inputs_only(mentioned: Set[str], own: Mapping[str, str]) -> Formulas:
    """Every input of every spec, for a reference function. `own` has more, each of `OWN_KINDS`."""
    return _inputs(_steps(mentioned, ""), "n" in mentioned, tuple(own.items()))


def _steps(mentioned: Set[str], time_limit: str) -> _Steps:
    varies = "gammas" in mentioned or ("discounts" in mentioned and "gamma" not in mentioned)
    return _Steps(time_limit, varies, _THRESHOLDS.intersection(mentioned))


@cache
def _read(base: str, steps: _Steps) -> Formulas:
    spec = ON_STEPS[base](steps) if base in ON_STEPS else _OTHERS[base]()
    return Formulas.of(spec, with_own_names=False)


@cache
def _inputs(steps: _Steps, has_n: bool, own: tuple[tuple[str, str], ...]) -> Formulas:
    given = [*_rates(alpha), binary(skipped), binary(elsewhere), *[n >= 1] * has_n]
    arguments = {"mask": _MASK, "visits": 1 - elsewhere[t], "alpha": alpha, "q_values": Q[t]}
    for serial, (name, kind) in enumerate(own):
        label = f"own{serial}"
        arguments[name] = Symbol(label) if kind == "number" else IndexedBase(label)[t]
        given += [binary(IndexedBase(label))] if kind == "flags" else []
    spec = steps.spec(0, [], *given, **({"n": n} if has_n else {}))
    return Formulas.of(replace(spec, arguments={**(spec.arguments or {}), **arguments}), False)
