"""Moved: import it from qtui.tui.session.rescue."""

from qtui.tui.session.rescue import rescue as rescue
