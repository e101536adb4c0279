"""The screen as a file: a picture, a web page or a recording."""
