"""One screen, or a part of it, as a file."""

from collections.abc import Sequence
from pathlib import Path

from qtui.engine.files import writing
from qtui.engine.outputs import Output
from qtui.tui.exports.shapes import DARK, LIGHT, drawing_of
from qtui.tui.exports.svg import as_svg
from qtui.tui.text import Line, plain

SNAPSHOT = Output("snapshot", (".svg", ".png", ".txt"), plotted=(".png",))


def write_snapshot(path: Path, lines: Sequence[Line], title: str, dark: bool) -> str:
    """Returns a warning, if some of the text could not be drawn."""
    suffix, drawing, missing = path.suffix.lower(), drawing_of(lines, DARK if dark else LIGHT), ""
    with writing(path, SNAPSHOT) as file:
        if suffix == ".png":
            from qtui.tui.exports.png import as_image, missing_signs

            as_image(drawing).save(file, "png")
            missing = missing_signs(drawing)[:12]
        elif suffix == ".svg":
            file.write(as_svg(drawing, title).encode())
        else:
            file.write("".join(plain(spans).rstrip() + "\n" for spans in lines).encode())
    advice = "Install one, such as Noto Sans CJK, or write .svg"
    return missing and f"{path} has empty boxes, as no font here has {missing}. {advice}"
