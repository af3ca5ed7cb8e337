"""Hands the process over to the pixfuse command. It stands outside the package, whose import would load NumPy."""

import os
import signal
import sys


def main() -> None:
    """Does not return."""
    # Python ignores these, and a program inherits that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "pixfuse", "pixfuse"), ["pixfuse", *sys.argv[1:]])
