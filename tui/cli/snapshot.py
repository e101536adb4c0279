"""qtui snapshot: the app's screen, or one pane, as a file."""

import asyncio
from argparse import Namespace

from qtui.engine.errors import located
from qtui.engine.runs.run import Run
from qtui.engine.trust import Named
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.output import follow
from qtui.tui.cli.parser import Parser
from qtui.tui.console import complain
from qtui.tui.exports.snapshot import SNAPSHOT, write_snapshot
from qtui.tui.session.run_options import rival_of
from qtui.tui.session.session import Session
from qtui.tui.session.side_by_side import go_through
from qtui.tui.text import Line, charset


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD --output FILE [options]", "maze --goto 20 --output slide.svg")
    parser.add_output("--output", SNAPSHOT, "the picture to write", required=True)
    about = "the moment to show: 500, 'episode 40', 'until reward < 0', a phase or a bookmark"
    parser.add("--goto", "PLACE", about, action="append", default=[])
    parser.add("--versus", "OPTIONS", "show other settings side by side: algo=sarsa", type=Named)
    parser.add("--layer", "NAME", "what the grid shows, such as values, policy or visits")
    parser.add("--pick", "ENTRY", "select a state, or a state and an action: '(2,1) up'")
    parser.add("--pane", "NAME", "only this pane: grid, table, update or stats")
    parser.add_switch("--zoom", "give that pane, or the grid, the whole size")
    parser.add_screen_options()
    add_run_arguments(parser)


def run(args: Namespace) -> None:
    sessions = [Session(first := open_run(args))]
    if isinstance(first, Run) and args.goto:
        first.view.pop("stages", None)  # a saved view's are those of another step
    if args.versus is not None:
        sessions.append(Session(follow(rival_of(first, args.versus))))
    with located("--goto"):
        follow(go_through(sessions, args.goto))
    with charset.set_to(is_ascii=args.ascii):  # a file is not limited by this terminal
        lines = asyncio.run(_shown(sessions, args))
    if warning := write_snapshot(args.output, lines, first.world.name, dark=not args.light):
        complain(warning)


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
