"""Textual's Windows driver, without the kitty keyboard protocol.

That driver turns the protocol on whatever TEXTUAL_DISABLE_KITTY_KEY says, while the parser obeys
the setting. Esc and Ctrl+P would then arrive as text that ends in `u`, which is undo.
"""

from textual.drivers import windows_driver

KITTY_ON, KITTY_OFF = "\x1b[>1u", "\x1b[<u"


class WindowsDriver(windows_driver.WindowsDriver):
    def write(self, data: str) -> None:
        if data not in (KITTY_ON, KITTY_OFF):
            super().write(data)
