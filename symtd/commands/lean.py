"""`symtd lean`: prove theorems, and write their proofs as one file for Lean."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from symtd.commands import DEFAULT_THEOREM
from symtd.commands.destination import Destination
from symtd.commands.lean_process import lean_program, objection
from symtd.commands.targets import load
from symtd.commands.verification import verified
from symtd.explain.formal.lean_file import LeanFile
from symtd.explain.formal.lean_terms import NotExportableError
from symtd.outcome import Status
from symtd.render.screen import printable

_REFUTED, _SHORT_OF_A_PROOF = 1, 3


def run(args: Namespace) -> int:
    output = Destination(args.output, args.target)
    program = lean_program() if args.check else None
    file, shortfalls = LeanFile(), set()
    for theorem in load(args.target or DEFAULT_THEOREM):
        result = verified(replace(theorem, derivation=()), args.up_to).result
        if not (result.status is Status.PROVED and result.source and result.certificate):
            _say(
                f"{theorem.name} is {result.status}, so it has no proof to export: {result.reason}"
            )
            shortfalls.add(_REFUTED if result.status is Status.REFUTED else _SHORT_OF_A_PROOF)
            continue
        title = ". ".join(filter(None, [theorem.title, theorem.source]))
        statement = result.source.statement
        try:
            file.add(theorem.name, title, statement, result.certificate, theorem.meanings)
        except NotExportableError as error:
            _say(f"{theorem.name} is proved, but not exportable, because {error}")
            shortfalls.add(_SHORT_OF_A_PROOF)
    if not file.theorems:
        return min(shortfalls)
    if shortfalls:
        _say(f"the export has only {', '.join(file.names)}")
    text = file.text()
    if args.output or not program:
        output.write(text)
    if program:
        started = time.monotonic()
        with _progress(args.time_limit):
            found = objection(program, text, file.theorems, args.time_limit)
        if found:
            _say(found)
            return min({*shortfalls, _SHORT_OF_A_PROOF})
        seconds = time.monotonic() - started
        verdict = (
            f"Lean accepted {', '.join(file.names)} from its standard axioms in {seconds:.1f} s"
        )
        shares_stream = args.output and (args.output == "-" or args.output.startswith("/dev/"))
        print(printable(verdict), file=sys.stderr if shares_stream else sys.stdout)
    return min(shortfalls, default=0)


def _say(message: str) -> None:
    print("symtd: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


@contextmanager
def _progress(limit: float) -> Iterator[None]:
    description = f"Lean is checking the proof, for at most {limit:g} s"
    if not sys.stderr.isatty():
        _say(description)
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), description, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        bar.add_task("", total=None)
        yield
