"""Textual's real Windows driver, with a mock in place of the Windows console."""

import asyncio
import sys
from unittest.mock import MagicMock


def test_the_kitty_keyboard_protocol_is_never_turned_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "textual.drivers.win32", MagicMock())
    from qtui.tui.terminal.windows import WindowsDriver

    writer = MagicMock()
    monkeypatch.setattr("textual.drivers.windows_driver.WriterThread", lambda file: writer)
    monkeypatch.setattr("textual.drivers.windows_driver.win32", MagicMock())

    async def start_and_stop():
        driver = WindowsDriver(MagicMock())
        driver.start_application_mode()
        driver.stop_application_mode()

    asyncio.run(start_and_stop())
    written = "".join(call.args[0] for call in writer.write.call_args_list)
    assert "\x1b[?1049h" in written and "\x1b[?1049l" in written and "u" not in written
