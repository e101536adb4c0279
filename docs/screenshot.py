"""Draw the manual's pictures from the real app: `make screenshot`."""

import asyncio
from collections import Counter
from pathlib import Path

from PIL import Image
from rich.color import Color

from qtui import Run
from qtui.tui.exports.png import as_image
from qtui.tui.exports.shapes import DARK, drawing_of
from qtui.tui.headless import headless_app, screen_of
from qtui.tui.palette import SERIES
from qtui.tui.screens.debugger.commands import obey
from qtui.tui.session.session import Session

DOCS, SIZE = Path(__file__).parent, (120, 40)
SLIP = "until slipped and explored and episode > 30 and next_state != state"
STILLS = {
    "opening": (Run("maze"), "goto start"),
    "fall": (Run("cliff"), "goto until reward <= -100 and episode > 20"),
    "screenshot": (Run("maze"), f"goto {SLIP}"),
    "spreading": (Run("dyna-maze", algo="dyna-q"), "goto episode 3"),
}


async def frames(sessions, scenes, scale=1, zoomed=False):
    """A picture after each command, with how many milliseconds it stays."""
    shown = []
    async with headless_app(sessions, SIZE) as app:
        app.workspace.options.zoomed = zoomed
        for command, milliseconds in scenes:
            await obey(app.debugger, command)
            image = as_image(drawing_of(await screen_of(app), DARK), scale)
            shown.append((image.convert("RGB"), milliseconds))
    return shown


async def animation():
    """Two rules' routes past the cliff, and how they found them; then the maze, step by step."""
    episodes = [(f"goto episode {n}", 380) for n in (2, 4, 7, 12, 20, 35, 60, 100, 200)]
    rules = [Session(Run("cliff", algo=rule)) for rule in ("q", "sarsa")]
    *learning, (routes, _) = await frames(rules, [*episodes, ("goto episode 501", 0)], zoomed=True)
    probes = [("goto first", 500), *[("goto +12", 160)] * 6, ("goto probes", 700)]
    rings = [*[("goto +1", 160)] * 10, ("goto boundaries", 900), ("goto start", 1500)]
    maze = await frames([Session(Run("maze"))], probes + rings + [("goto +1", 800)] * 8)
    return [(routes, 3500), *learning, (routes, 1500), *maze]


def in_one_palette(images):
    """The most common colours, exactly. With one palette, a frame stores only what has changed."""
    counts = Counter({Color.parse(rare).get_truecolor(): 1 << 40 for rare in SERIES[:2]})
    for image in images:
        counts.update({colour: count for count, colour in image.getcolors(1 << 24)})
    palette = Image.new("P", (1, 1))
    palette.putpalette([part for colour, _ in counts.most_common(255) for part in colour])
    return [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]


async def main():
    images, durations = zip(*await animation(), strict=True)
    first, *rest = in_one_palette(images)
    first.save(DOCS / "demo.gif", save_all=True, append_images=rest, duration=durations, loop=0)

    for name, (run, command) in STILLS.items():
        ((still, _),) = await frames([Session(run)], [(command, 0)], scale=2)
        in_one_palette([still])[0].save(DOCS / f"{name}.png", optimize=True)


if __name__ == "__main__":
    asyncio.run(main())
