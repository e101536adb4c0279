import re
import sys
from contextlib import ExitStack

import pytest
from terminal import Terminal


class App(Terminal):
    @property
    def step(self):
        return int(self.wait_for(r"\A.* step ([\d,]+)")[1].replace(",", ""))

    def wait_past(self, step):
        self.wait_until(lambda: self.step > step)

    def play_flat_out(self):
        step = self.step
        self.press("c")
        self.wait_past(step + 100)

    def leaves_cleanly(self):
        """Returns the exit status."""
        status = self.wait_exit()
        assert self.is_as_found()
        assert self.unread_input() == b""
        assert not re.search(rb"\^\[\[\d+;\d+R", self.raw)  # as the terminal would echo it
        return status


@pytest.fixture
def homes(tmp_path, monkeypatch):
    """Where rescued runs go: the state folder, and the spare one under the temporary folder."""
    (tmp_path / "spare").mkdir()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spare"))
    monkeypatch.setattr("tempfile.tempdir", None)
    return tmp_path / "state" / "qtui", tmp_path / "spare"


@pytest.fixture
def start(homes, tmp_path):
    """Start qtui on a pseudo-terminal. `prologue` is Python to run first, to plant a fault."""
    with ExitStack() as stack:

        def start(*words, prologue="", **options):
            script = f"{prologue}\nfrom qtui.tui.cli import main\nraise SystemExit(main())"
            argv = [sys.executable, "-c", script, *words]
            return stack.enter_context(App(argv, cwd=tmp_path, **options))

        yield start
