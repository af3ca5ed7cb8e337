"""The files that a pipeline names, as they were when it was made."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping

from . import _syntax

# By the word that names the file in the pipeline's text.
Files = Mapping[str, bytes]


def word_for(path: str, like: str) -> str:
    """With the @ of a matrix's file, if the word `like` has it."""
    return "@" * like.startswith("@") + _syntax.quote(path)


def contents(word: str) -> Files:
    """Nothing for a pipe or a device, which cannot be read twice."""
    path = _syntax.unquote(word)
    if not os.path.isfile(path):
        return {}
    with open(path, "rb") as file:
        return {word: file.read()}


@contextlib.contextmanager
def naming_copies(text: str, files: Files) -> Iterator[str]:
    """The text with temporary copies in place of those files."""
    if not files:
        yield text
        return
    import tempfile  # Here, as it takes longer to import than all of pixfuse.

    with tempfile.TemporaryDirectory(prefix="pixfuse-") as folder:
        copies = {}
        for number, (word, content) in enumerate(files.items()):
            path = os.path.join(folder, str(number))
            copies[word] = word_for(path, word)
            with open(path, "wb") as file:
                file.write(content)
        yield _syntax.replace_files(text, lambda word: copies.get(word, word))
