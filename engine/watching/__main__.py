"""`python engine/watching JOB.json`: load this folder as a package, and run the job."""

import importlib
import importlib.util
import sys

PACKAGE = "_qtui_watching"

folder = sys.path.pop(0)
spec = importlib.util.spec_from_file_location(PACKAGE, f"{folder}/__init__.py")
assert spec
sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
importlib.import_module(f"{PACKAGE}.running").main(sys.argv[1])
