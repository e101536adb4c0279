"""qtui, the debugger for tabular reinforcement learning."""

__version__ = "0.1.0"
