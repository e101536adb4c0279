"""The screen as a file: a picture, a web page or a recording."""

from qtui.engine.outputs import Output

LESSON = Output("exported lesson", (".html", ".cast"))
