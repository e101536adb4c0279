"""The least that a Textual app with NumPy can do, to set qtui's first frame against."""

import numpy  # noqa: F401 (its import is part of the baseline)
from textual.app import App
from textual.widgets import Static


class Baseline(App):
    def compose(self):
        yield Static("step 0")


if __name__ == "__main__":
    Baseline().run()
