"""Checking one request, with the types of flag and the z-score that the function uses."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product, starmap

from symtd.engine import Status
from symtd.errors import InputError
from symtd.tracing.binding.contract import Contract
from symtd.tracing.checking.examination import (
    Evidence,
    NeverRunsError,
    SeveralResultsError,
    examine,
)
from symtd.tracing.checking.previews import HungError, Preview, has_changed_since_first_call
from symtd.tracing.request import Request, name_of
from symtd.tracing.specs.whitening import Whitening
from symtd.tracing.symbols.scalar import Op

_LARGEST_EPSILON = 1e-3
_ABOUT_TYPES = re.compile("type|bool|integer|float|assert", re.IGNORECASE)


class UnpickedOutputError(InputError):
    """`output` does not pick one of the function's results, which are `results`."""

    def __init__(self, message: str, results: list[int | str]) -> None:
        super().__init__(message)
        self.results = results


@dataclass(frozen=True)
class FunctionCheck:
    contract: Contract
    evidence: Evidence
    failure: str = ""  # how it failed, if it never ran

    @property
    def status(self) -> Status:
        if self.evidence.witness:
            return Status.REFUTED
        return Status.UNDECIDED if self.failure or self.evidence.obstacle else Status.CHECKED

    @property
    def gave_no_numbers(self) -> bool:
        witness = self.evidence.witness
        return bool(self.failure or (witness and not witness.replay.has_numbers))


def check_request(request: Request, up_to: int, long: bool = True) -> FunctionCheck:
    """`long` asks for replays on floats beyond `up_to`."""
    check = _check_as_it_can_be_called(request, up_to, long)
    if check.status is Status.CHECKED and has_changed_since_first_call(request):
        obstacle = "its first call gave another result than the same call does later"
        return replace(check, evidence=Evidence((), obstacle=obstacle))
    return check


def _check_as_it_can_be_called(request: Request, up_to: int, long: bool) -> FunctionCheck:
    contract = Contract(request)
    if contract.formulas.whitened:
        return _check_whitened(prepared(request, up_to).contract.request, up_to, long)
    if request.reference:
        contract = _runnable(contract, up_to).contract
    check = _examined(contract, up_to, long)
    if check.gave_no_numbers:
        other = _runnable(Contract(contract.request), up_to).contract
        if other.request != contract.request:
            return _examined(other, up_to, long)
    return check


def prepared(request: Request, up_to: int) -> Preview:
    preview = _runnable(Contract(request), up_to)
    if not preview.contract.formulas.whitened or request.whitening:
        return preview
    request = replace(preview.contract.request, whitening=preview.whitening())
    previews = [
        Preview(Contract(replace(request, whitening=whitening)), up_to)
        for whitening in dict.fromkeys(_conventions(request, up_to))
    ]
    return next(filter(Preview.agrees, previews), previews[0]) if previews[1:] else previews[0]


def _runnable(contract: Contract, up_to: int) -> Preview:
    """Flags are floats, and a reference takes the whole batch, unless that cannot be called."""
    preview = Preview(contract, up_to)
    if _runs(preview):
        return preview
    played = preview.first()
    requests = _other_calls(contract, not played or bool(_ABOUT_TYPES.search(played.raised)))
    others = (Preview(Contract(request), up_to) for request in requests)
    return next(filter(_runs, others), preview)


def _runs(preview: Preview) -> bool:
    played = preview.first()
    _require_one_result(preview.contract)
    if played is None or played.raised:
        return False
    return played.has_numbers or not (
        preview.contract.reference and preview.contract.layout.rows > 1
    )


def _other_calls(contract: Contract, may_need_types: bool) -> Iterator[Request]:
    request = contract.request
    flags = [a.name for a in contract.passed if a.is_flag and a.role != "parameter"]
    requests = [request]
    if request.reference and request.batch in ("BT", "TB") and not request.by_row:
        requests.append(replace(request, by_row=True))
        yield requests[-1]
    if flags and may_need_types and not any(" is " in text for text in request.given):
        for kind in ("bool", "int"):
            for names in [flags, *([name] for name in flags if len(flags) > 1)]:
                yield from (r.also_given(*(f"{n} is {kind}" for n in names)) for r in requests)


def _require_one_result(contract: Contract) -> None:
    callee, reference = contract.matching.callee, contract.matching.reference
    if callee.is_ambiguous:
        raise UnpickedOutputError(callee.complaint(), callee.results)
    if reference and reference.is_ambiguous and reference.results:
        raise UnpickedOutputError(reference.complaint(), callee.results or reference.results)


def _examined(contract: Contract, up_to: int, long: bool) -> FunctionCheck:
    request = contract.request
    try:
        evidence = examine(contract.function, contract, request.arrays, up_to, long)
        check = FunctionCheck(contract, evidence)
    except NeverRunsError as error:
        check = FunctionCheck(contract, Evidence(()), str(error))
    except SeveralResultsError:
        _require_one_result(contract)
        message = f"{name_of(request.function)} returns a tuple. Say which to check with `output`"
        raise UnpickedOutputError(message, [0, 1]) from None
    _require_one_result(contract)
    return check


def _conventions(request: Request, up_to: int) -> Iterator[Whitening]:
    """The likeliest first. Conditions can rule out the inputs that tell conventions apart."""
    yield (own := request.whitening or Whitening())
    if Contract(request).matching.conditions:
        unchosen = replace(request, whitening=None)
        with suppress(HungError):
            yield Preview(Contract(unchosen, any_inputs=True), up_to).whitening()
        yield replace(own, ddof=1 - own.ddof)


def _check_whitened(request: Request, up_to: int, long: bool) -> FunctionCheck:
    contract = Contract(request)
    shortest = next(filter(contract.instances, range(1, up_to + 1)), up_to)
    conventions = dict.fromkeys(twin for c in _conventions(request, up_to) for twin in c.twins)
    twins = (replace(request, whitening=twin) for twin in conventions)
    fitting = (r for r in twins if _examined(Contract(r), shortest, False).status is Status.CHECKED)
    request = next(fitting, request)
    whitening = request.whitening or Whitening()
    check = _examined(Contract(request), up_to, long)
    if _is_within_conventions(check, whitening.ddof):
        return _undecided_for_its_guard(check)
    if _is_within_conventions(check, ddof := 1 - whitening.ddof):
        other = replace(request, whitening=replace(whitening, ddof=ddof))
        second = _examined(Contract(other), up_to, long)
        if _is_within_conventions(second, ddof):
            return _undecided_for_its_guard(second)
        if not _is_within_conventions(second, whitening.ddof):
            return second
    return check


def _undecided_for_its_guard(check: FunctionCheck) -> FunctionCheck:
    whitening = check.contract.request.whitening
    obstacle = f"it is close to {whitening}, but guards against a spread of 0 otherwise"
    return replace(check, evidence=Evidence(check.evidence.horizons, obstacle=obstacle))


def _is_within_conventions(check: FunctionCheck, ddof: int) -> bool:
    """Whether it is refuted by a number that some epsilon could explain."""
    if not (witness := check.evidence.witness) or not witness.replay.has_numbers:
        return False
    replay, position = witness.replay, witness.position

    def expected(spread: str, epsilon: float) -> float:
        request = replace(check.contract.request, whitening=Whitening(spread, epsilon, ddof))
        entry = Contract(request).rollout(replay.at, replay.values).expected.entries[position]
        return float(entry.value) if entry.op is Op.CONSTANT else math.nan

    if not math.isfinite(returned := replay.returned[position]):
        return math.isnan(expected("std + {}", 0.0))
    spreads = product(("std + {}", "sqrt(var + {})"), (1e-30, _LARGEST_EPSILON))
    ends = [*starmap(expected, spreads)]
    return min(ends) - 1e-5 <= returned <= max(ends) + 1e-5
