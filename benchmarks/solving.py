"""The exact solver on large and awkward maps, through the command line."""

from pathlib import Path

from measuring import command, duration, heading, row

SLIP = "--slip", 0.2


def hard_worlds(folder):
    heading("Solving, slip 0.2", "", "CPU time", "peak memory", "ratio")

    def report(name, cost, beside=None, what=""):
        ratio = f"{cost.cpu_seconds / beside.cpu_seconds:.2f} × {what}" if beside else ""
        row(name, duration(cost.cpu_seconds), f"{cost.megabytes:.0f} MB", ratio)
        return cost

    def corridor(side, width, hole):
        # Worth half the walk, so that it is the better end for half of the corridor.
        tempting = ("--hole-reward", -0.3 * side**2 / width) if hole else ()
        return command("solve", serpentine(folder, side, width, hole), *SLIP, *tempting)

    for width, name in ((1, "corridor"), (3, "corridor three cells wide")):
        plain = report(f"500×500 {name}", corridor(500, width, hole=False))
        holed = report("with a tempting hole", corridor(500, width, hole=True), plain, "without")
        report("the same at 1000×1000", corridor(1000, width, hole=True), holed, "500×500")
    half = report("open 512×512", command("solve", open_grid(folder, 512), *SLIP))
    report("open 1024×1024", command("solve", open_grid(folder, 1024), *SLIP), half, "512×512")


def serpentine(folder, side, width, hole):
    """One corridor that winds from the top to the bottom. The hole is beside its start."""
    lanes = (side + 1) // (width + 1)
    rows = [["." if (r + 1) % (width + 1) else "#"] * side for r in range(lanes * (width + 1) - 1)]
    for turn, wall in enumerate(rows[width :: width + 1]):
        wall[slice(0, width) if turn % 2 else slice(-width, None)] = "." * width
    rows[0][0], rows[-1][-1 if lanes % 2 else 0] = "S", "G"
    rows[width][0] = "H" if hole else "#"
    return _written(folder, map("".join, rows))


def open_grid(folder, side):
    return _written(
        folder, ["S".ljust(side, "."), *["." * side] * (side - 2), "G".rjust(side, ".")]
    )


def _written(folder, rows):
    path = Path(folder, "to-solve.txt")
    path.write_text("\n".join(rows))
    return path
