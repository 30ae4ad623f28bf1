"""Finding the math in a LaTeX document, through its macros and its `\\input` files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from symtd.notes.sources.extracts import (
    BLOCK,
    DISPLAY_ENVIRONMENTS,
    Boundary,
    Directive,
    MathSource,
    Passage,
    Problem,
    SourceDocument,
    with_lone_math_displayed,
)
from symtd.notes.sources.files import Inputs, UnreadableError
from symtd.notes.sources.macros import PACKAGES, Macros
from symtd.notes.tokens import DIRECTIVE, Stream, Token, source, texts, tokenize

_NOT_TYPESET = re.compile(
    r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|filecontents\*?)\}"
    r"(?s:.*?)(?:\\end\{\1\}|\Z)"
    r"|\\(?:verb\*?|lstinline)([^\w\s{\[]).*?(?:\2|$)|\\(?:url|href)\{[^}\n]*\}?"
    r"|\\end\{document\}(?s:.*)|(?P<kept>\\[\\%]|%.*)",
    re.M,
)
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\begin{math}": r"\end{math}"} | {
    rf"\begin{{{name}}}": rf"\end{{{name}}}" for name in DISPLAY_ENVIRONMENTS
}
_SUFFIXES = (".tex", ".sty")
_INLINE = ("$", r"\(", r"\begin{math}")
_HEADINGS = (r"\chapter", r"\section", r"\subsection", r"\subsubsection", r"\paragraph")
_LINE_BREAKS = ("\\\\", r"\newline", r"\begin{center}", r"\end{center}", r"\linebreak")
_REFERENCES = (r"\label", r"\ref", r"\eqref", r"\cite", r"\citep", r"\citet", r"\cref")


def read_latex(path: Path) -> SourceDocument:
    inputs = Inputs(path, _SUFFIXES)

    def expanded(file: Path) -> list[Token]:
        with inputs.opened(file) as places:
            text = _NOT_TYPESET.sub(_hide, "\n".join(place.text for place in places))
            lines = text.removesuffix("\n").split("\n")
            return macros.expand(tokenize(zip(lines, places, strict=False)))

    def include(command: Token, name: str) -> Sequence[Token]:
        is_package = command.text in PACKAGES
        names = [f"{package.strip()}.sty" for package in name.split(",")]
        names = names if is_package else [name if name.endswith(_SUFFIXES) else f"{name}.tex"]
        tokens: list[Token] = []
        for file in filter(
            None, (inputs.find(n, None if is_package else command.place) for n in names)
        ):
            try:
                tokens += expanded(file)
            except UnreadableError as error:
                inputs.problems.append(Problem(command.place, str(error)))
        return () if is_package else tokens

    macros = Macros(inputs.problems, include)
    passages = _passages(Stream(expanded(path)), macros, inputs.problems)
    return SourceDocument(with_lone_math_displayed(passages), inputs.problems, "% {}", inputs.read)


def _hide(match: re.Match[str]) -> str:
    return match["kept"] or "{}" + "\n{}" * match[0].count("\n")


def _passages(
    stream: Stream, macros: Macros, problems: list[Problem]
) -> Iterator[Passage | Boundary]:
    prose = ["\n\n"]
    while stream:
        if stream.peek().isalnum():
            letter = stream.next()
            prose.append(" " + letter.text if letter.spaced else letter.text)
            continue
        first, *rest = _unit(stream)
        text = first.text + "".join(texts(rest))
        boundary = _boundary(text, stream, prose)
        if boundary or text in _CLOSERS or text.startswith(DIRECTIVE):
            yield "".join(prose) + "\n\n" * bool(boundary)
            prose.clear()
        if boundary:
            yield boundary
            prose.append("\n\n")
        elif text.startswith(DIRECTIVE):
            yield _directive(first, macros)
        elif text in _CLOSERS:
            if (tokens := _math(stream, text)) is None:
                message = f"this {text} is never closed, so its math was not read"
                problems.append(Problem(first.place, message))
                continue
            yield from (_directive(t, macros) for t in tokens if t.text.startswith(DIRECTIVE))
            tokens = [token for token in tokens if not token.text.startswith(DIRECTIVE)]
            opener = [first, *rest] if first.text == r"\begin" else []
            aligned = text not in _INLINE or r"\begin{aligned}" in source(tokens)
            yield MathSource([*opener, *tokens], aligned)
        else:
            prose.append(_words(text, first.spaced, stream))
    yield "".join(prose) + "\n"


def _boundary(text: str, stream: Stream, prose: list[str]) -> Boundary | None:
    command, _, name = text.rstrip("}").partition("{")
    if text in (r"\begin{frame}", r"\frame", r"\question"):
        return Boundary("section")
    if command in (r"\begin", r"\end") and BLOCK.fullmatch(name):
        return Boundary("end" if command == r"\end" else "block", name.rstrip("*").lower())
    is_bold = text == r"\textbf" and "".join(prose[-4:]).rstrip(" ").endswith("\n\n")
    if text not in _HEADINGS and not is_bold:
        return None
    stream.accept("*")
    stream.optional()
    stream.push(words := stream.argument())
    if is_bold and not any(t.text.isdigit() for t in words):
        return None
    return Boundary("section", source(words).strip())


def _unit(stream: Stream, inline: bool = False) -> list[Token]:
    """One token, or the several of `$$` and `\\begin{name}`."""
    token = stream.next()
    if token.text == "$" and stream.peek() == "$" and stream.touches() and not inline:
        return [token, stream.next()]
    if token.text in (r"\begin", r"\end") and stream.peek_name():
        return [token, Token("{", token.place), *stream.argument(), Token("}", token.place)]
    return [token]


def _math(stream: Stream, opener: str) -> list[Token] | None:
    tokens: list[Token] = []
    depth = 0
    while stream:
        unit = _unit(stream, inline=opener == "$")
        text = "".join(token.text for token in unit)
        if text == _CLOSERS[opener] and (depth <= 0 or text != "$"):
            return tokens
        starts_anew = text in _CLOSERS and text not in _INLINE
        if starts_anew or (text == r"\par" and not opener.startswith(r"\begin")):
            stream.push(unit)
            break
        depth += (text == "{") - (text == "}")
        if text != r"\par":
            tokens += unit
    return None


def _directive(comment: Token, macros: Macros) -> Directive:
    verb, _, latex = " ".join(comment.text.removeprefix(DIRECTIVE).split()).partition(" ")
    return Directive(comment.place, verb, macros.expand(tokenize([(latex, comment.place)])))


def _words(text: str, spaced: bool, stream: Stream) -> str:
    if text in (r"\par", r"\item", r"\frametitle"):
        return "\n\n"
    if text in _LINE_BREAKS:
        stream.optional()
        return "  \n"
    if text in _REFERENCES:
        stream.argument()
    if text[0] in "\\~":
        return " "
    return " " * spaced + text.strip("{}")
