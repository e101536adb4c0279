"""The manual's notebook, in a real Jupyter kernel."""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

MANUALS = Path(__file__).parents[3] / "docs" / "notebook.ipynb"
SCRIPT = "print('from the script')\n{functions}\n{training}"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Of each code cell, by its first line. A student then goes on from the last of them."""
    notebook, folder = nbformat.read(MANUALS, 4), tmp_path_factory.mktemp("notebook")
    *_, functions, _, training = (c.source for c in notebook.cells if c.cell_type == "code")
    script = SCRIPT.format(functions=functions, training=training.removeprefix("%%qtui"))
    (folder / "train.py").write_text(script)
    further = [
        "print(_.mistakes[0].file, _.mistakes[0].line, Q[0, 2][1] != 0)",
        functions.replace("else max(Q[state])", "else max(Q[next_state])"),
        training.replace("%%qtui", "%%qtui --algo q\n%%time"),
        "%%qtui --gamma 7\nprint('ran')",
        f"{training}\nundefined".replace("%%qtui", "%%qtui --alpha 0.5"),
        "qtui.debug('train.py')",
        f'!"{sys.executable}" -m qtui cliff',
    ]
    notebook.cells += map(nbformat.v4.new_code_cell, further)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # not the tester's own settings or kernels
            patch.setenv(name, str(folder))
        NotebookClient(notebook, timeout=120, allow_errors=True).execute(cwd=folder)
    return [(cell.source, cell.outputs) for cell in notebook.cells if cell.cell_type == "code"]


def of(outputs, start):
    return next(shown for source, shown in outputs if source.startswith(start))


def test_each_cell_shows_a_picture_a_player_or_a_report(outputs):
    kinds = [[{*each.data} - {"text/plain"} for each in shown] for _, shown in outputs[:9]]
    assert kinds == [[{"image/svg+xml"}]] * 4 + [[{"text/html"}]] * 2 + [[], [], [{"text/html"}]]


def test_the_magic_finds_the_mistake_in_an_earlier_cell_and_passes_the_mended_one(outputs):
    (wrong,), (mended,) = of(outputs, "%%qtui\n"), of(outputs, "%%qtui --algo q")
    assert wrong.data["text/plain"].startswith("In[7], line 11: ")
    assert "max(Q[state])" in wrong.data["text/html"] and "<img" in wrong.data["text/html"]
    assert of(outputs, "print(_")[0].text == "In[7] 11 True\n"
    assert "✓ sum" in mended.data["text/plain"] and "✗" not in mended.data["text/plain"]


def test_a_bad_option_runs_nothing_and_a_crash_still_gets_a_verdict(outputs):
    (refusal,) = of(outputs, "%%qtui --gamma")
    assert refusal.text.startswith("UsageError: --gamma: must be")
    verdict, error = of(outputs, "%%qtui --alpha")
    assert (
        "In[14], line 14" in " ".join(verdict.data["text/plain"].split())
        and error.ename == "NameError"
    )


def test_a_file_prints_into_the_cell_and_is_judged(outputs):
    *printed, verdict = of(outputs, "qtui.debug")
    assert "".join(each.text for each in printed).strip() == "from the script"
    assert verdict.data["text/plain"].startswith("train.py, line 12: ")


def test_the_app_says_what_to_use_in_a_cell(outputs):
    said = "".join(each.text for each in of(outputs, "!"))
    assert ".play()" in said and "\x1b" not in said
