from pathlib import Path
from textwrap import dedent

import pytest


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Writes a Python file in an empty current folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(source, name="mine.py"):
        Path(name).write_text(dedent(source).lstrip("\n"))
        return name

    return write
