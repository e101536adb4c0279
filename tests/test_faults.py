"""Full disks, damaged caches, crowds and Ctrl+C: right results, or one clear line."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from terminal import Terminal

import qtui
from qtui import Run, load_run, save_run

QTUI = [sys.executable, "-m", "qtui"]
# A loop that compiles in a moment, with a constant that comes from another file.
LOOP = """
import sys
from constant import FACTOR
from qtui.engine.kernel import compiled

def scaled(number):
    return number * FACTOR

exec(sys.argv[2])
number = eval(sys.argv[1])
loop = compiled(scaled, example=(number,))
print(loop(number), "cached" if loop.stats.cache_hits else "compiled")
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"


class Install:
    def __init__(self, folder):
        self.code, self.cache = folder / "code", folder / "cache"
        self.code.mkdir()
        (self.code / "loop.py").write_text(LOOP)
        self.upgrade(2)
        # A copy of the engine, so that the real one may be edited while this runs.
        (folder / "qtui").mkdir()
        engine = Path(qtui.__file__).parent / "engine"
        shutil.copytree(engine, folder / "qtui/engine", ignore=shutil.ignore_patterns("__*__"))
        (folder / "qtui/__init__.py").touch()
        self.env = os.environ | {"NUMBA_CACHE_DIR": str(self.cache), "PYTHONPATH": str(folder)}

    def upgrade(self, factor):
        (self.code / "constant.py").write_text(f"FACTOR = {factor}")

    def start(self, number="21", meanwhile=""):
        argv = [sys.executable, "-B", "loop.py", number, meanwhile]
        return subprocess.Popen(
            argv, cwd=self.code, env=self.env, stdout=-1, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).communicate()[0].strip()

    @property
    def files(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_upgrade_replaces_the_compiled_code_even_under_a_running_copy(install):
    assert install.run() == "42 compiled"
    assert install.run(meanwhile="open('constant.py', 'w').write('FACTOR = 3')") == "42 compiled"
    assert install.run() == "63 compiled"
    assert len(install.files) == 1


def test_copies_that_start_at_once_each_get_their_own_code(install):
    numbers = "21", "0.25", "21"
    copies = [install.start(number) for number in numbers]
    assert [copy.communicate()[0].split()[0] for copy in copies] == ["42", "0.5", "42"]
    assert install.run("0.25") == "0.5 cached"


def test_a_full_disk_costs_only_a_compile(install):
    assert install.run(meanwhile=FULL_DISK) == "42 compiled"
    assert install.files == []


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[:-9], lambda code: code.replace(b"machine", b"mAchine")],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_entry_is_never_loaded(tmp_path, damage):
    from qtui.engine.compile_cache import Entries

    entries, key = Entries(tmp_path, "loop", "edition"), ("int64", "processor")
    entries.save(key, "machine code")
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert entries.load(key) is None
    entries.save(key, "machine code")
    assert entries.load(key) == "machine code"


@pytest.mark.parametrize("opening", ["group file", "any file", "group folder", "owner", "link"])
def test_an_entry_that_another_user_could_have_written_is_never_loaded(
    tmp_path, monkeypatch, opening
):
    from qtui.engine.compile_cache import Entries

    entries, key = Entries(folder := tmp_path / "mine", "loop", "edition"), ("int64", "processor")
    entries.save(key, "machine code")
    assert entries.load(key) == "machine code"
    (path,) = folder.iterdir()
    if opening == "owner":
        monkeypatch.setattr("qtui.engine.compile_cache.USER", os.getuid() + 1)
    elif opening == "link":
        path.symlink_to(path.rename(tmp_path / "elsewhere"))
    else:
        opened = folder if "folder" in opening else path
        opened.chmod(0o770 if "group" in opening else 0o707)
    assert entries.load(key) is None


def test_the_cache_works_in_a_folder_that_a_whole_class_can_write(install):
    install.cache.mkdir()
    install.cache.chmod(0o777)
    for expected in ("42 compiled", "42 cached"):
        assert install.run(meanwhile="import os; os.umask(0)") == expected


def test_a_save_that_fills_the_disk_leaves_the_earlier_file(tmp_path):
    save_run(Run("cliff"), path := tmp_path / "run.qtui")
    before = path.read_bytes()
    done = subprocess.run(
        [sys.executable, "-Bm", "qtui", "train", path, "--steps", "10", "--save", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr == f"qtui: {path}: cannot write it (File too large)\n"
    assert [each.read_bytes() for each in tmp_path.rglob("*") if each.is_file()] == [before]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_training_that_cannot_be_saved_where_asked_is_kept_elsewhere(
    tmp_path, command, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "q.csv").symlink_to("/dev/full")
    status, _, err = command("train cliff --steps 300 --export-q", tmp_path / "q.csv")
    (kept,) = tmp_path.glob("qtui/*.qtui")
    assert status == 2
    assert err.endswith(f"(No space left on device). The run is saved in {kept}\n")
    assert load_run(kept).steps == 300


def test_a_read_only_folder_is_refused_before_the_work(tmp_path, command, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions would not stop root
    status, _, err = command("train cliff --steps 1e15 --save", tmp_path / "run.qtui")
    assert status == 2
    assert "read-only" in err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*QTUI, "trace", "cliff", "--steps", "3"], stdout=full, stderr=-1)
    assert done.returncode == 2
    assert done.stderr == b"qtui: standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("words", "doing"),
    [
        ("train cliff --steps 1e12 --save run.qtui", "learning"),
        ("train cliff --steps 1e12", "compiling"),
        ("compare cliff --alpha 0.1,0.5 --seeds 4 --steps 1e10", "learning"),
        ("compare cliff --alpha 0.1,0.5 --seeds 4 --steps 1e10", "compiling"),
    ],
)
def test_ctrl_c_stops_long_work_quietly(tmp_path, words, doing):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)} if doing == "compiling" else {}
    with Terminal([*QTUI, *words.split()], cwd=tmp_path, env=env) as terminal:
        terminal.wait_for(doing)
        terminal.press("ctrl+c")
        assert terminal.wait_exit() == 130
        assert b"Traceback" not in terminal.raw
        if "--save" in words:
            terminal.wait_for(f"saved step {load_run(tmp_path / 'run.qtui').steps:,}")


def test_only_the_posix_driver_needs_posix_to_be_imported():
    script = """
import importlib, pkgutil, sys
import asyncio, psutil, subprocess, textual.app, qtui  # these choose by the platform
sys.modules |= dict.fromkeys(["fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"])
for module in pkgutil.walk_packages(qtui.__path__, "qtui."):
    if not module.name.endswith((".__main__", ".terminal.posix", ".terminal.windows")):
        importlib.import_module(module.name)
assert "qtui.tui.app" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
