"""The words of a pipeline's text that refer to a file or to an array."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping

from . import _native

# A template is a pipeline's text with this, which no text can hold, before and after each reference.
FENCE = "\0"

# The contents of files, by the words that name them, and then by what a sidecar adds to that name.
Files = Mapping[str, Mapping[str, bytes]]
_ENDINGS = ("", ".aux.xml", ".msk")


def word_for(path: str, like: str = "") -> str:
    """The quoted path, with the @ of a matrix's file if the word `like` has it."""
    if re.search("[\r\n]", path) or ('"' in path and "'" in path):
        raise ValueError(f"a pipeline cannot name {path!r}, which has a line break or both kinds of quote")
    return "@" * like.startswith("@") + (f"'{path}'" if '"' in path else f'"{path}"')


def _content_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def make_template(pipeline: _native._Pipeline, text: bytes) -> tuple[str, Files]:
    """Files get their whole paths, and are read, unless they are pipes or devices, which cannot be read twice."""
    pieces, files, done = [], {}, 0
    for start, end, opened in _native.list_references(pipeline):
        word = text[start:end].decode(errors="surrogateescape")
        if opened is not None:
            path = os.fsdecode(opened)
            word = word_for(path if os.path.isabs(path) else f"{os.getcwd()}/{path}", word)
            if os.path.isfile(path):
                files[word] = {end: _content_of(path + end) for end in _ENDINGS if os.path.isfile(path + end)}
        pieces += [text[done:start].decode(errors="surrogateescape"), word]
        done = end
    return FENCE.join([*pieces, text[done:].decode(errors="surrogateescape")]), files


def words_in(template: str) -> list[str]:
    """Its references."""
    return template.split(FENCE)[1::2]


def replace(template: str, words: Mapping[str, str]) -> str:
    """The template with other words for some of its references."""
    pieces = template.split(FENCE)
    pieces[1::2] = [words.get(word, word) for word in pieces[1::2]]
    return FENCE.join(pieces)


@contextlib.contextmanager
def naming_copies(template: str, files: Files) -> Iterator[str]:
    """The template with temporary copies in place of those files."""
    if not files:
        yield template
        return
    import tempfile  # Here, as it takes longer to import than all of pixfuse.

    with tempfile.TemporaryDirectory(prefix="pixfuse-") as folder:
        copies = {}
        for number, (word, contents) in enumerate(files.items()):
            path = os.path.join(folder, str(number))
            copies[word] = word_for(path, word)
            for ending, content in contents.items():
                with open(path + ending, "wb") as file:
                    file.write(content)
        yield replace(template, copies)
