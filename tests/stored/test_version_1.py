"""Files that version 1 wrote, or that its docs asked for, keep their verdicts."""

from pathlib import Path

import pytest

import symtd
from symtd.cli import main

FILES = Path(__file__).parent / "version_1"
STEPS = {"td-lambda.tex": 27, "gae-masked.md": 10, "true-online-td.md": 15}


@pytest.mark.parametrize("name", STEPS)
def test_every_step_of_an_export_is_proved(name):
    report = symtd.check_notes(FILES / name)
    found = [step.status for step in report.steps if step.status != "definition"]
    assert found == ["proved"] * STEPS[name]


def test_every_theorem_of_a_file_is_proved(capsys):
    assert main(["prove", str(FILES / "course.py")]) == 0
    assert capsys.readouterr().out.count("\nproved: ") == 3
