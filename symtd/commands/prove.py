"""`symtd prove`: one theorem in full, or several at a line each."""

from __future__ import annotations

import shutil
from argparse import Namespace

from symtd.commands import DEFAULT_THEOREM
from symtd.commands.targets import load
from symtd.commands.verification import exit_status, verified
from symtd.render.screen import wants_colour
from symtd.render.terminal import Screen


def run(args: Namespace) -> int:
    targets = args.targets
    if args.all:
        from symtd.theorems import THEOREMS

        targets = [*THEOREMS, *targets]
    theorems = [t for target in dict.fromkeys(targets or [DEFAULT_THEOREM]) for t in load(target)]
    screen = Screen(wants_colour(), shutil.get_terminal_size((100, 24)).columns)
    name_width = max(len(theorem.name) for theorem in theorems)
    reports = []
    for theorem in theorems:
        reports.append(report := verified(theorem, args.up_to))
        if args.json:
            continue
        if args.all:
            print(screen.brief(report, name_width), flush=True)
        else:
            print(screen.report(report), end="\n\n" if len(theorems) > 1 else "\n", flush=True)
    if args.json:
        from symtd.render.json_report import as_json

        print(as_json(reports))
    elif len(reports) > 1:
        print(screen.tally(reports))
    return exit_status(reports)
