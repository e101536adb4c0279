"""qtui learn: list the lessons, or take one."""

from argparse import Namespace

from qtui.engine.errors import InputError
from qtui.tui import palette
from qtui.tui.cli.output import follow, output_width, show
from qtui.tui.cli.parser import USUAL_SIZE, Parser
from qtui.tui.exports import LESSON
from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.script import Lesson, load_lesson
from qtui.tui.lessons.staging import staged
from qtui.tui.text import Span, columns, line


def add_arguments(parser: Parser) -> None:
    parser.introduce("[LESSON] [options]", "cliff")
    parser.add("lesson", "LESSON", "its name, or a TOML file; leave it out for a list", nargs="?")
    parser.add_switch("--check", "print its captions and test its claims")
    parser.add_output("--export", LESSON, "write it as a web page, or an asciinema recording")
    parser.add_screen_options()
    parser.epilog = "--size and --light are for --export."


def run(args: Namespace) -> int:
    if args.lesson is None:
        if args.check or args.export:
            flag = "--check" if args.check else "--export"
            raise InputError(f"{flag} needs a lesson: its name, or a TOML file")
        rows = [(Span(name, palette.STRONG), load_lesson(name).title) for name in LESSONS]
        show([*columns(rows, "<<"), "", "Take one with `qtui learn NAME`."])
        return 0
    lesson = load_lesson(args.lesson)
    if args.export:
        from qtui.tui.cli.lesson_export import export

        export(lesson, args)
    elif args.light or args.size != USUAL_SIZE:
        raise InputError("--size and --light are for --export. The app follows your terminal")
    if args.check or args.export:
        return _check(lesson) if args.check else 0
    from qtui.tui.launch import launch

    first = follow(staged(lesson, 0)).sessions[0].timeline
    return launch(first, lesson=lesson)


def _check(lesson: Lesson) -> int:
    from qtui.tui.panes.bars import paragraphs

    show([Span(lesson.title, palette.STRONG)])
    false_claims, stop = 0, None
    for index in range(len(lesson.stops)):
        stop = follow(staged(lesson, index, after=stop))
        text = line(f"{index + 1:>2}. ", *stop.caption)
        show(["", *paragraphs(output_width(), text, indent=4)])
        show(Span(f"    not so: {claim}", palette.ALERT) for claim in stop.false_claims)
        false_claims += len(stop.false_claims)
    return 1 if false_claims else 0
