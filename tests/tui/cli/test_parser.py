import json
import os
import re
import subprocess
import sys
from importlib import import_module

import pytest

from qtui import __version__
from qtui.tui.cli.parser import COMMANDS, Parser


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train clif --steps 1", "Did you mean 'cliff'?"),
        ("trian cliff", "Did you mean 'train'?"),
        ("worlds lak", "Did you mean 'lake'?"),
        ("train cliff --steps 1 --algo sarza", "Did you mean 'sarsa'?"),
        ("train cliff --steps 1 --alhpa 0.1", "Did you mean '--alpha'?"),
        ("train cliff --steps 1 --init boundary", "Did you mean 'boundaries'?"),
        ("train cliff --steps 1 --init nan", "--init: must be a finite number"),
        ("train cliff --steps 1 --init missing.npy", "missing.npy"),
        ("train cliff --steps 1 --init world", "lists no values"),
        ("train cliff --steps 1 --alpha 0", "--alpha: must be a number above 0 and at most 1"),
        ("train cliff --steps 1 --alpha -1e-3", "above 0 and at most 1"),
        ("train cliff --steps 1 --gamma 1.1", "--gamma: must be a number at least 0 and at most 1"),
        ("train cliff --steps 1 --epsilon nan", "--epsilon: must be"),
        ("train cliff --steps 1 --tau 2", "--tau would be ignored"),
        ("train cliff --steps 1 --algo monte-carlo --max-steps 0", "give 1 to 100,000"),
        ("train cliff --steps -1", "--steps: must be a whole number"),
        ("train cliff --steps 1 --episodes 1", "not allowed with"),
        ("train cliff --steps", "expected one argument"),
        ("train cliff", "--steps N or --episodes N"),
        ("train --steps 1", "WORLD"),
        ("train cliff lake --steps 1", "unexpected 'lake'"),
        ("train cliff --steps 1 --save run.txt", "end the name with .qtui"),
        ("train cliff --steps 1 --export-q nowhere/q.npy", "no such folder"),
        ("train missing.qtui --steps 1", "missing.qtui: cannot read it"),
        ("trace cliff --format xml", "jsonl"),
        ("trace cliff --when rewrd<0", "Did you mean 'reward'?"),
    ],
)
def test_a_refusal_is_one_line_with_status_2(command, words, message):
    status, out, err = command(words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("qtui: ") and message in err


def test_a_negative_value_is_not_taken_for_an_option(command):
    out = command("trace cliff --init -1e2 --steps 1 --format jsonl").out
    assert json.loads(out)["q_before"] == -100


def test_version(command):
    assert command("--version") == (0, f"qtui {__version__}\n", "")


def test_a_planners_options_are_offered_only_where_planning_is(command):
    for name, plans in {"trace": True, "train": False, "compare": False}.items():
        out = command(f"{name} --help").out
        assert "--theta" in out and {f"--{o} " in out for o in ("sweep", "policy", "ties")} == {
            plans
        }


def test_help_and_refusals_obey_ascii(command):
    status, out, _ = command("train --ascii --help")
    assert status == 0 and out.isascii() and "alpha, the step size" in out
    err = command("train cliff --steps 1 --alpha 1 --alpha-decay 1 --ascii").err
    assert "makes alpha 1/n^omega" in err


@pytest.mark.parametrize("name", [*COMMANDS, None])
def test_each_help_has_an_example_that_its_command_accepts(command, name):
    (example,) = re.findall(r"example:\n  qtui (.*)", command(f"{name or ''} --help").out)
    parser = Parser(name or "")
    import_module(f"qtui.tui.cli.{name or 'open'}").add_arguments(parser)
    parser.read(example.split()[bool(name) :])  # raises if it is refused


@pytest.mark.parametrize(("flags", "name"), [([], "시작"), (["--ascii"], "????")])
def test_output_in_a_national_encoding_keeps_its_letters(tmp_path, flags, name):
    world = '[states.end]\n[states."시작"]\ngo = { to = "end", reward = -1 }'
    (tmp_path / "w.toml").write_text(f'start = "시작"\n{world}', encoding="utf-8")
    printed = subprocess.check_output(
        [sys.executable, "-m", "qtui", "trace", "w.toml", "--steps", "1", *flags],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp949"},
    ).decode("cp949")
    assert name in printed and "alpha" in printed


@pytest.mark.parametrize(
    ("name", "absent"),
    [
        ("debug", "probed"),
        ("check", "boundaries"),
        ("debug", "--gusts"),
        ("check", "--gusts"),
        ("debug", "FILE.py"),
        ("train", "iteration"),
    ],
)
def test_help_leaves_out_what_does_not_apply(command, name, absent):
    assert absent not in command(f"{name} --help").out


def test_short_commands_and_opening_a_saved_run_import_neither_numba_nor_textual(tmp_path):
    script = (
        "import sys; from qtui.tui.cli import main\n"
        "sys.modules['numba'] = sys.modules['textual'] = None\n"
        "for words in sys.argv[1:]: assert main(words.split()) == 0"
    )
    commands = ["worlds", "trace seminar", "train maze --steps 250 --save a.qtui", "trace a.qtui"]
    subprocess.run([sys.executable, "-c", script, *commands, "--help"], cwd=tmp_path, check=True)
