"""Draw the manual's pictures from the real app: `make screenshot`."""

import asyncio
from collections import Counter
from pathlib import Path

from PIL import Image

from qtui import Run
from qtui.tui.exports.png import as_image
from qtui.tui.exports.shapes import DARK, drawing_of
from qtui.tui.headless import headless_app, obey, screen_of
from qtui.tui.session.session import Session

DOCS, SIZE = Path(__file__).parent, (120, 40)


async def frames(sessions, places, scale=1):
    """A picture at each place, with how many milliseconds it stays."""
    shown = []
    async with headless_app(sessions, SIZE) as app:
        for place, milliseconds in places:
            await obey(app, f"goto {place}")
            image = as_image(drawing_of(await screen_of(app), DARK), scale)
            shown.append((image.convert("RGB"), milliseconds))
    return shown


async def animation():
    """Probes, rings and the first steps in the maze; then two rules part ways on the cliff."""
    probes = [("first", 500), *[("+12", 160)] * 6, ("probes", 700)]
    rings = [*[("+1", 160)] * 10, ("boundaries", 900), ("start", 700)]
    steps = [("+1", 800)] * 8
    episodes = [(f"episode {number}", 380) for number in (2, 4, 7, 12, 20, 35, 60, 100, 200)]
    cliff = [Session(Run("cliff", algo=rule)) for rule in ("q", "sarsa")]
    maze = await frames([Session(Run("maze"))], probes + rings + steps)
    return maze + await frames(cliff, [*episodes, ("episode 501", 3000)])


def in_one_palette(images):
    """The most common colours, exactly. With one palette, a frame stores only what has changed."""
    counts = Counter()
    for image in images:
        counts.update({colour: count for count, colour in image.getcolors(1 << 24)})
    palette = Image.new("P", (1, 1))
    palette.putpalette([part for colour, _ in counts.most_common(255) for part in colour])
    return [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]


async def main():
    images, durations = zip(*await animation(), strict=True)
    first, *rest = in_one_palette(images)
    first.save(DOCS / "demo.gif", save_all=True, append_images=rest, duration=durations, loop=0)

    slip = "until slipped and explored and episode > 30 and next_state != state"
    ((still, _),) = await frames([Session(Run("maze"))], [(slip, 0)], scale=2)
    still.save(DOCS / "screenshot.png", optimize=True)


if __name__ == "__main__":
    asyncio.run(main())
