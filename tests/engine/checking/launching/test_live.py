"""A cell that is watched inside the notebook's own Python."""

import linecache
import sys
from importlib.machinery import SourceFileLoader

import pytest

from qtui.engine.checking.launching.live import run_cell

AGENT = """import functools

def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper

class Base:
    def __init__(self):
        self.table = [[0.0, 0.0] for _ in range(3)]

class Agent(Base):
    def __init__(self):
        super().__init__()

    @logged
    def learn(self, s, a, r, s2):
        self.table[s][a] += 0.5 * (r + 0.9 * max(self.table[s2]) - self.table[s][a])
"""
TRAINING = """
def train():
    for n in range(40):
        agent.learn(n % 2, 1, -1.0, n % 2 + 1)
train()
"""


@pytest.fixture
def notebook(monkeypatch, tmp_path):
    """Runs cells, the last of them under watch."""
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}

    def run(*cells):
        for source in cells:
            file = f"cell {len(run.files)}"
            run.files.append(file)
            monkeypatch.setitem(linecache.cache, file, (0, None, source.splitlines(True), file))
            if source is not cells[-1]:
                exec(compile(source, file, "exec"), namespace)
        return run_cell(file, namespace, str.title)

    run.namespace, run.files = namespace, []
    yield run
    sys.modules.pop("own_agent", None)


def test_earlier_methods_are_watched_and_all_is_plain_again_afterwards(notebook):
    loader = SourceFileLoader.exec_module
    execution, failure = notebook(AGENT + "agent = Agent()", TRAINING)
    assert execution.updates and not failure
    agent, train = notebook.namespace["agent"], notebook.namespace["train"]
    assert agent.table[1] == [0, pytest.approx(-1 + 0.5**20)]
    assert train.__code__ == compile(TRAINING, "", "exec").co_consts[0]
    assert agent.learn.__wrapped__.__code__.co_filename == "cell 0"
    assert SourceFileLoader.exec_module is loader
    assert notebook("train()")[0].updates


@pytest.mark.parametrize("is_imported_before", [True, False])
def test_the_users_own_module_is_watched(notebook, tmp_path, is_imported_before):
    (tmp_path / "own_agent.py").write_text(AGENT)
    start = "import own_agent; agent = own_agent.Agent()"
    cells = [start, TRAINING] if is_imported_before else [start + TRAINING]
    assert notebook(*cells)[0].updates


def test_a_module_that_is_mended_and_reloaded_runs_as_it_now_is(notebook, tmp_path):
    (module := tmp_path / "own_agent.py").write_text(AGENT.replace("+=", "-="))
    start = "import importlib, own_agent; agent = importlib.reload(own_agent).Agent()"
    notebook(start + TRAINING)
    module.write_text(AGENT + "# mended")
    notebook(start + TRAINING)
    assert notebook.namespace["agent"].table[1][1] < 0


def test_a_file_that_was_edited_since_its_import_still_runs_as_it_was(notebook, tmp_path):
    (module := tmp_path / "own_agent.py").write_text(AGENT)
    edit = f"open({str(module)!r}, 'w').write({AGENT.replace('+=', '-=')!r})"
    execution, _ = notebook("import own_agent; agent = own_agent.Agent()", edit, TRAINING)
    assert not execution.updates and notebook.namespace["agent"].table[1][1] < 0
