"""Until `qtui.record` is looked up in its new home."""

from qtui.engine.logs.recorder import record as record
