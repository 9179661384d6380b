"""Starts the command-line tools that the package plait carries, without importing that package."""

import os
import signal
import sys


def _become(tool: str) -> None:
    # A program would inherit that Python ignores these.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    packages = os.path.dirname(os.path.dirname(__file__))
    os.execv(os.path.join(packages, "plait", "bin", tool), [tool, *sys.argv[1:]])


def plait_compile() -> None:
    _become("plait-compile")


def plait_opt() -> None:
    _become("plait-opt")


def plait_run() -> None:
    _become("plait-run")
