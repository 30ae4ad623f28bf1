"""Which lines of Markdown are the note's own text, in CommonMark, MyST, Pandoc and Quarto."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from markdown_it import MarkdownIt

from symtd.notes.sources.extracts import BLOCK, Boundary, Problem
from symtd.notes.sources.files import Inputs, UnreadableError
from symtd.notes.tokens import Place

BOUNDARY = "\x1c"  # put at the start of a line that has one
_MAX_NESTING = 10
_COMMONMARK = MarkdownIt("commonmark", {"html": False}).disable(["inline", "lheading", "reference"])
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?:#.*\n)*[\w\"'-]+ *[:=].*\n(?s:.*?\n)??(\1|\.\.\.)"
)
_INCLUDE = re.compile(r"\s*(?:\{\{< *include +\"?(.+?)\"? *>\}\}|[`:]{3,}\{include\} +(\S+))\s*")
# What holds indented text, as a bullet does: Pandoc's lists, definitions and footnotes, and
# the boxes and tabs of MkDocs.
_LIKE_A_BULLET = re.compile(
    r"^(\s*)(?:(?:\(?(?:[a-zA-Z#]|[ivxIVX]+|@[\w-]*)[.)]|\(\d+\)|[:~]|\[\^[^\]]+\]:|!!!|\?\?\?\+?)"
    r"\s+|=== (?=\"))"
)
_COLONS = re.compile(r"\s*:{3,}\s*(.*)")
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}.*")
_NOT_TEXT = re.compile(
    r"code.*|sourcecode|literalinclude|raw|eval-rst|mermaid|graphviz|dot|tikz|doctest|test\w+"
    r"|i?python3?|jupyter-\w+|r|julia|bash|ojs|sql"
)
_OPTION = re.compile(r"^\s*:[\w-]+:.*")
_OTHER_HEADING = re.compile(r"\s*(?:<h\d\b|={3,}\s*$|(?:\*\*|__)([^*$]*\d[^*$]*)(?:\*\*|__))")


def with_includes(path: Path, inputs: Inputs) -> list[Place]:
    lines: list[Place] = []
    with inputs.opened(path) as places:
        front = _FRONT_MATTER.match("\n".join(place.text for place in places))
        for place in places[front[0].count("\n") + 1 if front else 0 :]:
            lines.append(place)
            name = (found := _INCLUDE.fullmatch(place.text)) and (found[1] or found[2])
            if name and name.endswith("md") and (file := inputs.find(name, place)):
                try:
                    lines += with_includes(file, inputs)
                except UnreadableError as error:
                    inputs.problems.append(Problem(place, str(error)))
    return lines


class Blocks:
    """The lines, with code blanked out and `$$` for the fences of math."""

    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self.lines = [place.text for place in places]
        self.indented_code: set[int] = set()
        self.boundaries: dict[int, Boundary] = {}
        self._read(0, len(places), 0)
        self._read_colon_fences()
        for line in self.boundaries:
            self.lines[line] = BOUNDARY + self.lines[line]

    def _read(self, start: int, stop: int, depth: int) -> None:
        lines = self.lines
        margin = re.sub(r"\S.*", "", self._places[start - 1].text) if depth else ""
        shown = (_LIKE_A_BULLET.sub(r"\1-   ", x.removeprefix(margin)) for x in lines[start:stop])
        for block in _COMMONMARK.parse("\n".join(shown)):
            first, end = (start + line for line in block.map or (0, 0))
            if block.type == "code_block":
                self.indented_code.update(range(first, end))
            elif block.type == "blockquote_open":
                lines[first:end] = [re.sub(r"^[\s>]*>", "", line) for line in lines[first:end]]
            elif block.type == "heading_open":
                self.boundaries[first] = Boundary("section", lines[first].strip("# \t"))
                lines[first] += " ."
            elif block.type == "hr":
                self.boundaries[first] = Boundary("section")
            elif block.type == "paragraph_open" and (found := _OTHER_HEADING.match(lines[first])):
                self.boundaries[first] = Boundary("section", found[1] or "")
            elif block.type == "fence":
                is_text = self._fence(block.info.strip(), first, end - 1)
                if is_text and depth < _MAX_NESTING:
                    self._read(first + 1, end - 1, depth + 1)

    def _read_colon_fences(self) -> None:
        """MyST's and Pandoc's, which nest however many colons they have."""
        opened: list[tuple[int, str]] = []
        for number, line in enumerate(self.lines):
            if (found := _COLONS.match(line)) and found[1]:
                opened.append((number, found[1]))
            elif found and opened:
                first, info = opened.pop()
                name = re.search(r"[a-z]+", info)
                is_hidden = (
                    ".content-hidden" in info and "when" not in info and "unless" not in info
                )
                if not _DIRECTIVE.fullmatch(info):
                    info = "{code}" if is_hidden else f"{{{name[0] if name else 'div'}}}"
                self._fence(info, first, number)

    def _fence(self, info: str, first: int, last: int) -> bool:
        """Whether it holds more Markdown."""
        lines = self.lines
        if first == last:  # a fence that is opened on the last line
            return False
        name = found[1] if (found := _DIRECTIVE.fullmatch(info)) else ""
        body = [_OPTION.sub("", line) for line in lines[first + 1 : last]]
        if "math" in (name, info) and (body or info.partition("}")[2]):
            rows = [line.replace("$$", "") if line.strip() else "{}" for line in body]
            lines[first : last + 1] = ["$$" + info.partition("}")[2], *rows, "$$"]
            return False
        is_text = info in ("{=latex}", "{=tex}") or bool(name and not _NOT_TEXT.fullmatch(name))
        lines[first : last + 1] = ["", *(body if is_text else [""] * len(body)), ""]
        if BLOCK.fullmatch(title := name.removeprefix("prf:")):
            self.boundaries |= {first: Boundary("block", title), last: Boundary("end", title)}
        return is_text
