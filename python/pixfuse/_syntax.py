"""Taking apart a pipeline's text, after the library has accepted it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import _native

FAMILIES = {name: family for name, family, *_ in _native.list_operations()}

_TOKEN = re.compile(
    r"""\#[^\r\n]* | (?P<mark>[|)\r\n]) |
    (?P<key>[^ \t\r\n|\#()=\[@"']+=)?
    (?P<value>\( | (?:\[(?:\#[^\r\n]*|[^\]\#])*\] | @?"[^"]*" | @?'[^']*' | [^ \t\r\n|\#()]) [^ \t\r\n|\#()]*)""",
    re.VERBOSE,
)


class Argument(NamedTuple):
    """`key` is empty or ends with =. The value is a word, or the stages of an operand."""

    key: str
    value: str | list[Stage]


class Stage(NamedTuple):
    """One stage, with its values as they were written."""

    name: str
    arguments: list[Argument]

    def operands(self) -> list[list[Stage]]:
        """Those in parentheses."""
        return [value for _, value in self.arguments if isinstance(value, list)]


def _take_stages(tokens: Iterator[re.Match[str]]) -> list[Stage]:
    stages: list[Stage] = []
    at_name = True
    for token in tokens:
        if token["mark"] == ")":
            break
        if token["value"] and at_name:
            stages.append(Stage(token["value"].lower(), []))
        elif token["value"]:
            value = _take_stages(tokens) if token["value"] == "(" else token["value"]
            stages[-1].arguments.append(Argument((token["key"] or "").lower(), value))
        at_name = not token["value"]
    return stages


def parse(text: str) -> list[Stage]:
    """Without the comments, and with names and keys in lower case."""
    return _take_stages(_TOKEN.finditer(text))


def nested(stages: list[Stage]) -> list[Stage]:
    """Those stages, and those of their operands."""
    return [each for stage in stages for each in (stage, *nested([s for inner in stage.operands() for s in inner]))]


def moves_pixels(stage: Stage) -> bool:
    """Whether a pixel of its result may stand for another place than that pixel of its input."""
    return FAMILIES[stage.name] == "geometry" or stage.name in ("fft", "ifft", "spectrum")


def spell(stages: list[Stage]) -> str:
    """The way back from `parse`."""
    return " | ".join(
        name + "".join(f" {key}{value if isinstance(value, str) else f'({spell(value)})'}" for key, value in arguments)
        for name, arguments in stages
    )


def quote(path: str) -> str:
    """The word for a file."""
    if re.search("[\r\n]", path) or ('"' in path and "'" in path):
        raise ValueError(f"a pipeline cannot name {path!r}, which has a line break or both kinds of quote")
    return f"'{path}'" if '"' in path else f'"{path}"'


def unquote(word: str) -> str:
    """The file that a word names."""
    name = word.removeprefix("@")
    return name[1:-1] if len(name) > 1 and name[0] in "\"'" and name[-1] == name[0] else name


def replace_files(text: str, replacement: Callable[[str], str]) -> str:
    """Replaces each word that names a file or an image."""
    previous = ""

    def replace(token: re.Match[str]) -> str:
        nonlocal previous
        follows, word = previous, token["value"]
        previous = "" if previous in ("load", "fftmask") else (word or "").lower()
        if word and (follows in ("load", "fftmask") or word.startswith("@")):
            return (token["key"] or "") + replacement(word)
        return token[0]

    return _TOKEN.sub(replace, text)


def files_in(text: str) -> list[str]:
    """The words that name a file or an image."""
    words: list[str] = []

    def note(word: str) -> str:
        words.append(word)
        return word

    replace_files(text, note)
    return words
