"""Notebooks that run in IPython run here too."""

import json

import pytest

from qtui.engine.checking.launching.foreground import run_script
from qtui.engine.watching.notebooks import as_python

CELLS = [  # each asserts what IPython would give
    "%matplotlib inline\nMAP = '''\n?..\n!..\n%cd\n'''\nassert MAP == '\\n?..\\n!..\\n%cd\\n'",
    "!echo it's (\nx = (7\n     %len('ab'))\nassert x == 1",
    "y = 7 \\\n%len('abcd')\nassert y == 3",
    "assert 'google.colab' not in str(get_ipython())",
    "\n  x = 1\n  if x:\n    !touch made\n  assert x == 1",
    "import os\nfolder = %pwd\nassert folder == os.getcwd()",
    "files = !touch made \\\n  and more\nlen?\n?len",
    "import asyncio\nx = await asyncio.sleep(0, 5)\nassert x == 5",
    "display('a', display_id=True)",
    "%%writefile sizes.py\nN = 6",
    "%%writefile -a sizes.py\nM = 7",
    "import sizes\nassert (sizes.N, sizes.M) == (6, 7)",
    "%%writefile more.py\nimport sys\nK = sys.argv[1:]",
    "%run -i more --size 'a b'\nassert K == ['--size', 'a b']",
    "from __future__ import annotations",
    "def f(x: Undefined):\n    %time\n%timeit v = 4\nassert v == 4",
    "%%bash\ntouch made",
    "pip install nothing",
    "ls -l",
    "%env SIZE=3\n%time z = 2\nw = %time z + 1\nassert os.environ['SIZE'] == str(w)",
    "%load_ext qtui",
    "%%qtui\n%%time\nos.mkdir('below')",
    "%cd nowhere\n%cd below\nassert os.getcwd().endswith('below')",
    "%%writefile deeper.py\n",
    "import deeper",
    "x = 1\n1 / 0",
]


def test_magics_do_what_later_cells_need_and_shell_lines_are_skipped(tmp_path):
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in CELLS]
    path = tmp_path / "train.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "1 +"}, *cells]}))
    execution = run_script(path)
    assert execution.ended_at == (f"{path}, cell {len(CELLS)}", 2), execution.error
    assert not list(tmp_path.rglob("made"))


@pytest.mark.parametrize("cell", ["\n%%time\n\n!ls \\\n -l\nx = 1", "%%capture\nx = 1", "x = 1"])
def test_lines_keep_their_numbers(cell):
    assert as_python(cell).split("\n").index("x = 1") == cell.split("\n").index("x = 1")
