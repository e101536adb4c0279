"""`python __main__.py SCRIPT ARGS`: load this folder as a package, and run the script."""

import importlib
import importlib.util
import os
import sys

PACKAGE = "_qtui_watching"

if not getattr(sys.flags, "safe_path", False):  # then Python has put this folder first
    del sys.path[0]
preloaded = set(sys.modules)
spec = importlib.util.spec_from_file_location(PACKAGE, f"{os.path.split(__file__)[0]}/__init__.py")
assert spec
sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
importlib.import_module(f"{PACKAGE}.running").main(preloaded)
