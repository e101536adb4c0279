"""Former names, until their callers have moved to pace.py."""

from qtui.engine.runs.pace import compiling as compiling
from qtui.engine.runs.pace import episode_allowance as episode_allowance

PATIENCE_SECONDS = 0.3
