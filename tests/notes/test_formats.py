"""Exactly the math that is typeset. Each note shows 2 + 2 = 4, and hides 2 + 2 = 5."""

import pytest

from symtd.notes.sources.extracts import Boundary
from symtd.notes.sources.latex_source import read_latex
from symtd.notes.sources.markdown_source import read_markdown

LATEX = [
    r"\iffalse \ifx\a\b x\fi HIDDEN \else SHOWN \fi",
    r"\iftrue SHOWN \else \iftrue\fi HIDDEN \fi",
    r"\let\ifdraft\iffalse SHOWN \ifdraft HIDDEN \fi",
    r"\newif\ifold \ifold HIDDEN \fi \oldtrue \ifold SHOWN \fi",
    r"\newif\ifold \iffalse \ifold \else HIDDEN \fi $a \iff b$ \ifthenelse{a}{b}{c} \fi SHOWN",
    r"\if0x HIDDEN \fi \ifdefined\answers HIDDEN \else SHOWN \fi",
    r"\def\full{1} \ifnum\full=1 SHOWN \else HIDDEN \fi",
    r"\def\n{4} \ifx\n\undefined \def\n{5} \fi \[2 + 2 = \n\]",
    r"\ifpdf SHOWN \fi",
    "\\endinput SHOWN\nHIDDEN",
    "\\ifdefined\\seen \\endinput \\fi\nSHOWN",
    r"\def\n{4} {\def\n{5}} \begin{proof}\renewcommand{\n}{6}\end{proof} \[2 + 2 = \n\]",
    r"\def\n{5} {\gdef\n{4}} \[2 + 2 = \n\]",
    r"\def\n{5} \begingroup\global\def\n{4}\endgroup \[2 + 2 = \n\]",
    r"\documentclass{book}\AtBeginDocument{\def\n{4}}\begin{document} \[2 + 2 = \n\]",
    "Thus\\\\\n$2 + 2 = 4$\\\\\nand not\n$2 + 2 = 5$\nas some say.",
]
MARKDOWN = [
    "% HIDDEN\n\nSHOWN",
    "````{prf:proof}\n```{math}\n:label: a\n\n2 + 2 = 4\n```\n```\nHIDDEN\n```\n````",
    "```{warning}\nSHOWN\n```\n```{code-cell} ipython3\nHIDDEN\n```\n```{python}\nHIDDEN\n```",
    "::::{note}\n:::{math}\n2 + 2 = 4\n:::\n:::{code-block} tex\nHIDDEN\n:::\n::::",
    "::: {.callout-note}\nSHOWN\n:::\n::: {.content-hidden}\nHIDDEN\n:::",
    "(a) Text.\n\n    SHOWN\n\nText.\n\n    HIDDEN",
    "iv. Text.\n\n    SHOWN",
    "[^1]: Text.\n\n    SHOWN",
    "Term\n:   Text.\n\n    SHOWN",
    "!!! note\n\n    SHOWN\n\nText.\n\n    HIDDEN",
    "---\n## Proof\n\nSHOWN\n\n---",
    "{% comment %} HIDDEN {% endcomment %} SHOWN",
    "$$\n2 + 2 % $ five\n% = 5\n= 4\n$$",
    "Thus:\n- $2 + 2 = 4$\n\nSome say that\n$2 + 2 = 5$\nis right.",
    "{math}`2 + 2 = 4`",
]


def written(note):
    return note.replace("SHOWN", "$$2 + 2 = 4$$").replace("HIDDEN", "$$2 + 2 = 5$$")


@pytest.mark.parametrize(
    ("name", "note"), [*(("a.tex", n) for n in LATEX), *(("a.md", n) for n in MARKDOWN)]
)
def test_what_is_typeset_is_read(name, note, check):
    found = check(written(note), name)
    assert [step.status for step in found.steps] == ["proved"] and not found.problems


def test_a_macro_that_depends_on_an_unknown_test_is_not_guessed(check):
    [step] = check(r"\ifpdf\def\n{4}\else\def\n{5}\fi \[2 + 2 = \n\]", "a.tex").steps
    assert step.status == "skipped"


@pytest.mark.parametrize(
    ("name", "note", "part"),
    [
        ("a.qmd", "{{< include parts/_b.qmd >}}", "parts/_b.qmd"),
        ("a.md", "```{include} parts/b.md\n```", "parts/b.md"),
        ("a.tex", r"\import{parts/}{b}", "parts/b.tex"),
        ("a.tex", r"\def\dir{parts}\subimport*{\dir}{b.tex}", "parts/b.tex"),
    ],
)
def test_included_files_are_read(name, note, part, check, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / part).write_text(written("\nSHOWN\n"))
    [step] = check(note, name).steps
    assert (step.file, step.line, step.status) == (str(tmp_path / part), 2, "proved")


def test_an_included_file_that_is_not_text_costs_only_itself(check, tmp_path):
    (tmp_path / "b.tex").write_bytes(b"\xe9")
    found = check(written(r"\input{b} SHOWN"), "a.tex")
    assert len(found.steps) == 1 and "not UTF-8" in found.problems[0].message


@pytest.mark.parametrize(
    ("read", "note"),
    [
        (read_markdown, "## A\n\n---\n\n```{exercise}\nx\n```\n\n**Task 2** x\n\n**Bold** x"),
        (
            read_latex,
            "\\newenvironment{exercise}{}{}\\section*{A}\\begin{frame}\\begin{exercise}"
            "\\end{exercise}\n\n\\textbf{Task 2} x\n\n\\textbf{Bold} x",
        ),
    ],
)
def test_boundaries(read, note, tmp_path):
    (tmp_path / "note").write_text(note)
    found = [p for p in read(tmp_path / "note").outline if isinstance(p, Boundary)]
    assert [(boundary.kind, boundary.title) for boundary in found] == [
        ("section", "A"),
        ("section", ""),
        ("block", "exercise"),
        ("end", "exercise"),
        ("section", "Task 2"),
    ]
