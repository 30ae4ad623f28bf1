"""Gathering the evidence on a function. Symbols decide, and ordinary floats must agree."""

from __future__ import annotations

import gc
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from symtd.errors import InputError, UndecidedError
from symtd.expansion.arithmetic import Point
from symtd.expansion.budget import TooLargeError
from symtd.expansion.instances import describe
from symtd.statement.terms import HORIZON
from symtd.tracing.arrays import backend
from symtd.tracing.binding.contract import Contract, Rollout
from symtd.tracing.checking.tracer import Tracer
from symtd.tracing.floats.long_rollouts import LongReplays, LongRollout
from symtd.tracing.floats.replay import (
    HALF_PRECISION_ROUNDING,
    ROUNDING,
    SHORT,
    Replay,
    RolloutNumbers,
)
from symtd.tracing.floats.simplest_rollout import Witness
from symtd.tracing.floats.ties import tied_rollouts
from symtd.tracing.floats.trials import REPLAYS, Trials
from symtd.tracing.monitoring import deadline
from symtd.tracing.monitoring.watch import Watch, located
from symtd.tracing.monitoring.work_meter import SECOND
from symtd.tracing.symbols import scalar
from symtd.tracing.symbols.input_cases import Case
from symtd.tracing.symbols.paths import Doubt
from symtd.tracing.symbols.redirect import Redirection

_LAST_SWEPT = 12  # once the verdict cannot be `checked`, only the bound is tried beyond this
_TIED_STARTS = 2  # one has flags set, and one has none
_DOUBTS = 12  # followed up at one horizon
_REPLAY_WORK = 2 * SECOND  # for the lengths between `SHORT` and the bound


class NeverRunsError(UndecidedError):
    """The function failed on every rollout. The message describes its first failure."""


class SeveralResultsError(InputError):
    """The function returns a tuple of results."""


class Omission(NamedTuple):
    """Inputs on which nothing was compared, since the spec has no value there."""

    cause: str
    at: Point
    case: Case | None


@dataclass(frozen=True)
class Evidence:
    """The function equals the spec at `horizons`. A witness or an obstacle says why they end."""

    horizons: tuple[int, ...]
    witness: Witness | None = None
    obstacle: str = ""
    is_erratic: bool = False  # the witness's call gives another result when it is repeated
    replayed: tuple[int, ...] = ()  # longer rollouts on which floats agreed
    modified: tuple[str, ...] = ()  # the arguments that it changes in place
    unreplayed: tuple[int, ...] = ()  # not run on floats, because of the limit on work
    remembers_at: str = ""  # a line that only the first of two equal calls ran
    omissions: tuple[Omission, ...] = ()
    on_ties: tuple[Replay, ...] = ()  # for a z-score that has no epsilon


def examine(
    function: Callable[..., Any], contract: Contract, arrays: str, up_to: int, long: bool = True
) -> Evidence:
    """`long` asks for replays on floats beyond `up_to`, unless that is below the usual bound."""
    with warnings.catch_warnings(action="ignore"), deadline.enforced():
        try:
            return _Examination(function, contract, arrays, up_to).evidence(long)
        except deadline.Overdue as error:
            at = "".join(f"at T = {horizon} " for horizon in error.args)
            return Evidence((), None, f"{at}a call did not return in {deadline.SECONDS} seconds")
        finally:
            scalar.forget()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A long rollout makes many nodes, and each collection would walk all of PyTorch or JAX."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Examination:
    def __init__(
        self, function: Callable[..., Any], contract: Contract, arrays: str, up_to: int
    ) -> None:
        self._arrays, self._backend = arrays, backend.load(arrays)
        self._up_to, self._short = up_to, min(up_to, SHORT)
        self._contract = contract
        self._trials = Trials(function, contract, self._backend)
        self._long_replays = LongReplays(self._trials, contract)
        self._on_floats, self._on_symbols = Watch(), Watch()
        self._warm_up(self._on_floats)
        self._at_first = self._on_floats.copy()
        self._tracer = Tracer(function, contract.reference, arrays, Redirection(self._on_floats))
        self._agreed: list[int] = []
        self._unreplayed: dict[int, None] = {}
        self._omissions: dict[str, Omission] = {}
        self._on_ties: list[Replay] = []
        self._replay_work = 0.0
        self._obstacle = ""  # the first reason why the verdict cannot be `checked`
        self._is_past_limit = False

    def evidence(self, long: bool) -> Evidence:
        found = None
        try:
            found = self._first_failure()
        except TooLargeError:
            self._obstacle = self._obstacle or "the definition is past the size limit"
        if long and not found and self._up_to >= SHORT:
            with suppress(UndecidedError, deadline.Overdue), _collector_paused():
                found = self._long_failure()
        if found:
            horizons = tuple(h for h in self._agreed if h < found.replay.at[HORIZON])
            is_erratic = self._trials.is_erratic(found.replay)
            if confirmed := self._trials.unaided(found):
                return Evidence(
                    horizons,
                    confirmed,
                    is_erratic=is_erratic,
                    remembers_at=self._run_only_at_first(),
                )
            return Evidence(horizons, obstacle="a call that failed did not fail when repeated")
        if not (self._obstacle or self._agreed):
            self._obstacle = f"`given` admits no horizon up to {self._up_to} with a value to match"
        return Evidence(
            (*self._agreed,),
            obstacle=self._obstacle,
            replayed=(*self._long_replays.agreed,),
            modified=(*self._trials.caller.modified,),
            unreplayed=(*self._unreplayed,),
            omissions=(*self._omissions.values(),),
            on_ties=(*self._on_ties,),
        )

    def _first_failure(self) -> Witness | None:
        for horizon in range(1, self._up_to + 1):
            if self._obstacle and _LAST_SWEPT < horizon < self._up_to:
                continue
            instances = self._contract.instances(horizon)
            if found := next(filter(None, map(self._examine, instances)), None):
                return found
            if found := next(filter(None, map(self._failure_on_ties, instances)), None):
                return found
            if horizon in self._tracer.compared and not self._obstacle:
                self._agreed.append(horizon)
        return None

    def _long_failure(self) -> Witness | None:
        if self._trials.caller.has_half_precision:  # a long sum is mostly rounding
            return None
        found = self._long_replays.first_failure(beyond=self._up_to)
        if found is None or not found.replay.has_numbers or self._on_floats.handover:
            return found
        # Rounding can build up in a long rollout, so the same numbers are also run exactly.
        at, values = found.replay.at, found.replay.values
        with suppress(UndecidedError):
            for doubt in self._tracer.doubts(self._contract.rollout(at, values), at[HORIZON], 0):
                if not doubt.is_rounding:
                    return found
            return None
        return found

    def _failure_on_ties(self, at: Point) -> Witness | None:
        """A number other than 0, the limit as epsilon goes to 0. NaN and errors are only noted."""
        if not self._contract.leaves_out_ties or SHORT < at[HORIZON] < self._up_to:
            return None
        starts = islice(self._trials.samples(at), _TIED_STARTS)
        for values, rollout in tied_rollouts(self._contract, at, starts):
            played = self._trials.caller.play(at, values, RolloutNumbers.exactly(rollout), ROUNDING)
            gaps = {i: played.gap(i) for i in played.expected} if played.has_numbers else {}
            wrong = [i for i, gap in gaps.items() if played.tolerance < abs(gap) < math.inf]
            if not wrong:
                self._on_ties += [] if played.stale else [played]
                continue
            # Rounding can break a tie, so the same numbers are also run exactly.
            with suppress(UndecidedError):
                for doubt in self._tracer.doubts(rollout, at[HORIZON], 0):
                    if doubt.difference and doubt.position in wrong and not doubt.is_rounding:
                        return Witness(played, doubt.position)
            self._on_ties.append(played)
        return None

    def _omit(self, cause: str, at: Point, case: Case | None) -> None:
        # A named spec lacks a value only in its z-score, which the verdict describes.
        if not isinstance(self._contract.request.spec, str):
            self._omissions.setdefault(cause, Omission(cause, at, case))

    def _warm_up(self, watch: Watch) -> None:
        """Makes sure that the function runs at all, and sees which modules it uses."""
        raised = []
        for horizon in dict.fromkeys([self._short, 1, 2, 3, 4]):
            instances = self._contract.instances(horizon)
            for at in instances[:1] + instances[1:][-1:]:
                with self._trials.caller.watched(watch):
                    for played in islice(self._trials.typical(at), REPLAYS):
                        if played.is_several:
                            raise SeveralResultsError
                        if played.raised:
                            raised.append(played.raised)
                        elif not played.is_skipped:
                            return
        if raised:
            raise NeverRunsError(raised[0])

    def _run_only_at_first(self) -> str:
        """A line that the first call ran and the same call now skips, as in filling a cache."""
        with suppress(UndecidedError, InputError):
            self._warm_up(again := Watch())
            for place in sorted(map(located, self._at_first.steps_missed_by(again))):
                return "{}:{}".format(*place)
        return ""

    def _examine(self, at: Point) -> Witness | None:
        horizon, rollout = at[HORIZON], self._contract.rollout(at, {})
        is_watched = horizon <= SHORT or horizon == self._up_to
        # Floats come first, while no cache of the function's can hold a symbol.
        worst = self._worst_replay(at, rollout, self._on_floats if is_watched else None)
        if worst and worst.fails and horizon <= SHORT and self._trials.is_erratic(worst):
            return self._trials.simplified(worst)
        self._obstacle = self._obstacle or self._on_floats.handover
        if self._is_past_limit or self._on_floats.handover:
            return self._trials.sweep(at)
        try:
            goal = self._up_to if horizon > SHORT else self._short
            watch = self._on_symbols if is_watched else None
            found, doubt = self._followed_up(self._tracer.doubts(rollout, horizon, goal, watch), at)
        except UndecidedError as error:
            self._obstacle = self._obstacle or f"at T = {horizon} {error}"
            self._is_past_limit = True
            return self._trials.sweep(at)
        self._trials.caller.has_half_precision |= self._tracer.has_half_precision
        for cause, case in self._tracer.left_out.items():
            self._omit(f"meets {cause}", at, case)
        if found or doubt:
            return found or self._trials.sweep(at, doubt if doubt and doubt.obstacle else None)
        if worst and (worst.fails or worst.stale) and self._tracer.has_half_precision:
            worst = self._worst_replay(at, rollout, None)  # with the tolerance that is now known
        if worst and (worst.fails or worst.stale):
            return self._floats_disagree(worst)
        if is_watched and not self._obstacle:
            self._obstacle = self._difference_in_behaviour(at, rollout)
            return self._trials.sweep(at) if self._obstacle else None
        return None

    def _followed_up(
        self, doubts: Iterable[Doubt], at: Point
    ) -> tuple[Witness | None, Doubt | None]:
        """A witness, or else the last doubt that stands."""
        standing: list[Doubt] = []
        harmless: set[str] = set()
        for doubt in doubts:
            self._trials.caller.has_half_precision |= self._tracer.has_half_precision
            if doubt.is_unused and doubt.obstacle in harmless:
                continue
            if doubt.in_reference and self._trials.claims_nothing(doubt, at):
                self._omit(doubt.obstacle.removeprefix("a reference that "), at, doubt.case)
                continue
            if found := self._trials.confirm(doubt, at):
                return found, None
            if doubt.is_unused and self._trials.runs_in(doubt, at):
                harmless.add(doubt.obstacle)  # NumPy's floats only warn
                continue
            self._obstacle = self._obstacle or _unconfirmed(doubt, at, self._arrays)
            standing.append(doubt)
            if len(standing) == _DOUBTS or doubt.root:  # those are slow to follow up
                break
        return None, standing[-1] if standing else None

    def _worst_replay(self, at: Point, rollout: Rollout, watch: Watch | None) -> Replay | None:
        horizon, meter = at[HORIZON], self._trials.caller.meter
        start = meter.work
        if SHORT < horizon < self._up_to and self._replay_work > _REPLAY_WORK:
            self._unreplayed[horizon] = None
            return None
        with self._trials.caller.watched(watch):
            if SHORT < horizon < self._up_to:
                count = 1 if self._backend.compiles else 2
                played = [*islice(LongRollout(self._trials, at, rollout).replays(), count)]
                self._replay_work += meter.work - start
            else:
                is_brief = self._backend.compiles and horizon != self._short
                played = self._trials.one_round(at, is_brief)
        return max(played, key=lambda replay: replay.error / replay.tolerance)

    def _difference_in_behaviour(self, at: Point, rollout: Rollout) -> str:
        """Why the run on symbols is no model of an ordinary run, if it is not."""
        floats, symbols = self._on_floats, self._on_symbols
        for step, kind in symbols.errors:
            if (step, kind) not in floats.errors and issubclass(kind, Exception):
                return "it catches {} at {}:{}, which only symbols cause".format(
                    kind.__name__, *located(step)
                )
        if floats.steps_missed_by(symbols):
            # Filling a cache does not happen again.
            self._on_floats = again = Watch()
            again.errors = floats.errors
            self._worst_replay(at, rollout, again)
            for place in sorted(map(located, again.steps_missed_by(symbols))):
                return "floats take a branch at {}:{} that symbols do not".format(*place)
        for place in sorted(map(located, symbols.tests_of_identity())):
            return "it computes with the result of `is` at {}:{}".format(*place)
        if self._tracer.formatted and self._remembers_by_text(at):
            return f"{self._tracer.formatted}, and its result depends on earlier calls"
        return symbols.handover

    def _remembers_by_text(self, at: Point) -> bool:
        """Traced constants have the text of symbols, so a cache keyed by it gives symbols back."""
        for played in islice(self._trials.typical(at), REPLAYS):
            if played.expected:
                rollout = self._contract.rollout(at, played.values)
                try:
                    doubts = self._tracer.doubts(rollout, at[HORIZON], 0)
                    return not all(doubt.is_rounding or doubt.is_unused for doubt in doubts)
                except UndecidedError:
                    return True
        return False

    def _floats_disagree(self, worst: Replay) -> Witness | None:
        """The symbols agreed, so only a failure that no rounding explains can refute."""
        self._obstacle = self._obstacle or _disagreement(worst)
        for horizon in range(1, min(worst.at[HORIZON], SHORT) + 1):
            for at in self._contract.instances(horizon):
                if found := self._trials.sweep(at, tolerance=HALF_PRECISION_ROUNDING):
                    return found
        return None


def _unconfirmed(doubt: Doubt, at: Point, arrays: str) -> str:
    if doubt.is_ours:
        return backend.our_fault(arrays, doubt.obstacle)
    if doubt.obstacle:
        return f"tracing stops at {doubt.obstacle}"
    if doubt.root:
        return f"at {describe(at)} it differs by {doubt.root}, which counts as an unknown function"
    if doubt.is_rounding:
        return f"at {describe(at)} it differs by so little that a constant may just be rounded"
    return f"at {describe(at)} it differs on symbols, but no plain numbers were found that show it"


def _disagreement(replay: Replay) -> str:
    if replay.stale:
        return "it keeps values from one call to the next"
    position = replay.worst if replay.has_numbers else 0
    return (
        f"at {describe(replay.at)} it agrees on symbols, but on floats {replay.symptom(position)}"
    )
