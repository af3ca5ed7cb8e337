"""Runs a suite, `report` or `publish`: python3 -m bench NAME [ARG]..."""

import importlib
import pkgutil
import sys

from bench import suites
from bench.harness.rows import Failure

modules = {each.name: f"bench.suites.{each.name}" for each in pkgutil.iter_modules(suites.__path__)}
modules |= {name: f"bench.{name}" for name in ("report", "publish")}
del sys.argv[0]  # NAME becomes the program's name, in messages and in results files
if not sys.argv or sys.argv[0] not in modules:
    sys.exit(f"usage: python3 -m bench NAME [ARG]...\nNAME is one of: {', '.join(modules)}")
try:
    sys.exit(importlib.import_module(modules[sys.argv[0]]).main())
except Failure as failure:
    sys.exit(f"error: {failure}")
except ModuleNotFoundError as missing:
    sys.exit(f"error: {sys.argv[0]} needs the module {missing.name}, which {sys.executable} lacks")
