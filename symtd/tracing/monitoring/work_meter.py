"""Counting the work of calls on floats, so that their limits are the same on every machine."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from symtd.tracing.monitoring.frames import is_users

SECOND = 1_000_000  # a unit of work takes about a microsecond
_SLOWEST_MACHINE = 10  # takes that many times as long


class WorkMeter:
    def __init__(self) -> None:
        self.work = 0.0
        self.uncounted = 0.0  # time that the count cannot explain, as spent on huge arrays
        self._paid: set[Hashable] = set()

    def charge_once(self, task: Hashable, work: float) -> None:
        """For a task whose result is kept, such as a compilation."""
        if task not in self._paid:
            self._paid.add(task)
            self.work += work

    @contextmanager
    def timing(self) -> Iterator[None]:
        work, clock = self.work, time.process_time()
        yield
        taken = (time.process_time() - clock) * SECOND
        self.uncounted += max(taken - _SLOWEST_MACHINE * (self.work - work), 0)

    @contextmanager
    def counting_lines(self, work_per_line: float) -> Iterator[None]:
        def enter(frame: FrameType, *_: Any) -> Callable[..., Any] | None:
            return count if is_users(frame.f_globals) else None

        def count(*_: Any) -> Callable[..., Any]:
            self.work += work_per_line
            return count

        previous = sys.gettrace()
        sys.settrace(enter)
        try:
            yield
        finally:
            sys.settrace(previous)
