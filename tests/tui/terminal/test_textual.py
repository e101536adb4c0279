"""What this folder assumes of Textual, and what it gives any widget that sits on it."""

import ast
import inspect
from pathlib import Path

import pytest
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from qtui.tui import terminal
from qtui.tui.panes.board import PANES
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.terminal.posix import PosixDriver

OVERRIDDEN = {
    (TerminalApp, App): "_display _handle_exception _fatal_error",
    (PosixDriver, LinuxDriver): "_get_terminal_size _enable_mouse_support _disable_mouse_support "
    "_query_in_band_window_resize _sigtstp_application _sigcont_application run_input_thread",
}


def test_the_private_methods_that_we_override_are_still_there():
    for (ours, theirs), names in OVERRIDDEN.items():
        for name in names.split():
            counts = {len(inspect.signature(getattr(c, name)).parameters) for c in (ours, theirs)}
            assert len(counts) == 1, name
        inherited = {n for n in vars(ours) if n[0] == "_" != n[1] and callable(vars(theirs).get(n))}
        assert inherited <= set(names.split()), "list each override here"


def test_the_private_attributes_that_we_read_are_still_there(app):
    import textual.screen

    running = app().app
    screen = running.screen
    assert not screen._update_timer._active.is_set()
    assert screen._update_timer._interval == textual.screen.UPDATE_PERIOD
    assert running._check_resize
    assert {"_disable_tooltips", "_disable_notifications"} <= vars(App()).keys()
    assert running._batch_count == 0 and running._begin_update and running._end_update


def test_no_other_folder_imports_a_private_module_of_textual():
    folder = Path(terminal.__file__).parent
    for path in set(folder.parent.rglob("*.py")) - set(folder.glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            assert not (getattr(node, "module", "") or "").startswith("textual._"), path


@pytest.mark.parametrize("kind", PANES)
def test_no_pane_hides_a_private_name_of_textuals_widget(kind):
    words = list(ast.walk(ast.parse(inspect.getsource(kind))))
    stored = {w.attr for w in words if isinstance(w, ast.Attribute) and type(w.ctx) is ast.Store}
    defined = {w.name for w in words if isinstance(w, ast.FunctionDef)} - {"__init__"}
    assert (stored | defined) & set(dir(Widget())) == set()


class Dialog(ModalScreen):
    def compose(self):
        yield Input()

    def on_input_submitted(self, event):
        self.dismiss(event.value)


def test_a_stock_dialog_gets_its_keys_in_order_and_the_run_behind_it_none(app):
    maze, answers = app(), []
    maze.app.call_later(maze.app.push_screen, Dialog(), answers.append)
    assert "q p ㅂ 1" in maze.send().press(*"q p ㅂ 1").text
    maze.press("enter", "space")
    assert (answers, maze.step) == (["q p ㅂ 1"], 1)
