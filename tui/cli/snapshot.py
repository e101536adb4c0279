"""qtui snapshot: the app's screen, or one pane, as a file."""

import asyncio
from argparse import Namespace

from qtui.engine.errors import located
from qtui.engine.runs.run import Run
from qtui.tui.cli.destinations import check_outputs
from qtui.tui.cli.opening import add_run_arguments, open_timeline
from qtui.tui.cli.output import follow
from qtui.tui.cli.parser import Parser
from qtui.tui.cli.screen_options import add_screen_options
from qtui.tui.console import complain
from qtui.tui.exports.snapshot import SNAPSHOT, check_format, write_snapshot
from qtui.tui.session.run_options import rival_of
from qtui.tui.session.session import Session
from qtui.tui.session.side_by_side import go_through
from qtui.tui.text import Line, charset


def add_arguments(parser: Parser) -> None:
    parser.add_output("--output", SNAPSHOT, "the picture", required=True)
    add = parser.add_argument
    add(
        "--goto",
        action="append",
        default=[],
        metavar="PLACE",
        help="as :goto does: 500, 'episode 40', 'until reward < 0', a phase or a bookmark",
    )
    add("--versus", metavar="OPTIONS", help="show other settings side by side: algo=sarsa")
    add("--layer", metavar="NAME", help="what the grid shows, as :layer does")
    add("--pick", metavar="ENTRY", help="a state, or a state and an action: '(2,1) up'")
    add("--pane", metavar="NAME", help="only this pane: grid, table, update or stats")
    add("--zoom", action="store_true", help="give that pane, or the grid, the whole size")
    add_screen_options(parser)
    add_run_arguments(parser)


def run(args: Namespace) -> int:
    check_format(args.output)
    sessions = [Session(first := open_timeline(args))]
    if isinstance(first, Run) and first.note:
        complain(first.note)
    if isinstance(first, Run) and args.goto:
        first.view.pop("stages", None)  # a saved view's are those of another step
    check_outputs(args, args.world)
    if args.versus is not None:
        sessions.append(Session(follow(rival_of(first, args.versus))))
    with located("--goto"):
        follow(go_through(sessions, args.goto))
    with charset.set_to(is_ascii=args.ascii):  # a file is not limited by this terminal
        lines = asyncio.run(_shown(sessions, args))
    if warning := write_snapshot(args.output, lines, first.world.name, dark=not args.light):
        complain(warning)
    return 0


async def _shown(sessions: list[Session], args: Namespace) -> list[Line]:
    from qtui.tui.headless import headless_app
    from qtui.tui.screens.debugger.saving import picture
    from qtui.tui.screens.debugger.viewing import pick, show_layer

    size = args.size[0], args.size[1] + 1  # the hints are cut off
    pane = (args.pane or "").lower()
    async with headless_app(sessions, size, light=args.light) as app:
        debugger, options = app.debugger, app.workspace.options
        if args.layer:
            show_layer(debugger, args.layer.lower().strip())
        if args.pick:
            pick(debugger, args.pick.strip())
        if args.zoom:
            options.zoomed, options.focus = True, pane or options.focus
        return await picture(debugger, args.output, pane)
