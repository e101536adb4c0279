"""A program on a pseudo-terminal, as its user would see it. Tests and benchmarks share this."""

import os
import re
import signal
import subprocess
import termios
import tty
from contextlib import suppress
from select import select
from time import monotonic

import pyte

NAMED_KEYS = {
    "space": " ",
    "enter": "\r",
    "tab": "\t",
    "backspace": "\x7f",
    "escape": "\x1b",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "ctrl+p": "\x10",
    "ctrl+c": "\x03",
    "ctrl+z": "\x1a",
}
ASK_POSITION = b"\x1b[6n"
JUST_MOVED = re.compile(rb"\x1b\[(\d+;\d+)H\Z")
KITTY_KEYBOARD = re.compile(rb"\x1b\[[<>]\d*u")  # pyte would print a part of it
PRIVATE_MODE = re.compile(rb"\x1b\[\?(\d+)([hl])")
ON_AT_FIRST = b"7", b"25"  # line wrap, and the cursor
OWN_TERMINAL = re.compile(
    r"COLUMNS|LINES|COLORTERM|NO_COLOR|FORCE_COLOR|TMUX|STY|LC_\w+|TEXTUAL\w*"
)


class Terminal:
    """Bytes move only while a method waits.

    With a `rate` in bytes a second, the link takes whatever the program writes, as SSH does,
    and holds it `in_flight` until its turn. `answers` says whether requests for the cursor's
    position are answered. Both may be changed at any time. `env` adds to our own environment.
    """

    def __init__(self, argv, *, columns=80, rows=24, env=None, cwd=None, rate=None, answers=True):
        self.rate, self.answers = rate, answers
        self.raw = bytearray()  # all that has arrived
        self.in_flight = bytearray()
        self._typed = bytearray()
        self._screen = pyte.Screen(columns, rows)
        self._parser, self._parsed = pyte.ByteStream(self._screen), 0
        self._ours, self._theirs = os.openpty()
        os.set_blocking(self._ours, False)
        self.resize(columns, rows)
        self._modes = termios.tcgetattr(self._theirs)
        inherited = {k: v for k, v in os.environ.items() if not OWN_TERMINAL.fullmatch(k)}
        self.started_at = self.last_byte_at = self._sent_until = monotonic()
        self._process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {}),
            preexec_fn=self._log_in,
        )
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.kill()
        self.hang_up()
        self._process.wait()

    def press(self, *keys):
        """Type, in one burst, keys named in NAMED_KEYS and any other text as it stands."""
        self.send("".join(NAMED_KEYS.get(key, key) for key in keys).encode())

    def send(self, data):
        self._typed += data
        if self._typed and self._ours:
            with suppress(BlockingIOError):
                del self._typed[: os.write(self._ours, self._typed)]

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        termios.tcsetwinsize(self._ours, (rows, columns))

    def hang_up(self):
        """Drop the link, with whatever is in flight."""
        if self._ours:
            os.close(self._theirs)
            os.close(self._ours)
        self._ours = self._theirs = None
        self.in_flight.clear()

    @property
    def screen(self):
        """pyte's screen. It is drawn only on demand, so that timings leave that work out."""
        return self._drawn_up_to(len(self.raw))

    def text(self):
        screen = self.screen
        rows = (
            [screen.buffer[y][x].data for x in range(screen.columns)] for y in range(screen.lines)
        )
        return "\n".join("".join(row).rstrip() for row in rows)

    def wait_until(self, condition, timeout=60):
        """Returns the condition's first true value."""
        deadline = monotonic() + timeout
        while not (value := condition()):
            if monotonic() > deadline:
                status = self._process.poll()
                raise TimeoutError(f"after {timeout} s, exit status {status}:\n{self.text()}")
            self._carry()
        return value

    def wait_for(self, regex, timeout=60):
        """Returns the match, once the screen has one."""
        return self.wait_for_screen(lambda: re.search(regex, self.text(), re.MULTILINE), timeout)

    def wait_for_screen(self, condition, timeout=60):
        """It is tested only when bytes have come, which leaves the cores to the program."""
        tested = None

        def test_anything_new():
            nonlocal tested
            is_new, tested = tested != len(self.raw), len(self.raw)
            return is_new and condition()

        return self.wait_until(test_anything_new, timeout)

    def pump(self, seconds):
        end = monotonic() + seconds
        while monotonic() < end:
            self._carry()

    def settle(self, quiet=0.3, timeout=60):
        """Wait until nothing has arrived for `quiet` seconds."""
        began = monotonic()
        self.wait_until(
            lambda: monotonic() - max(began, self.last_byte_at) > quiet and self._is_drained(),
            timeout,
        )

    def wait_exit(self, timeout=60):
        """Returns the exit status, or minus the signal that killed the program."""
        self.wait_until(lambda: self._process.poll() is not None and self._is_drained(), timeout)
        return self._process.returncode

    def is_as_found(self):
        """Whether echo, line editing, the screen, the cursor and the mouse are as they began."""
        modes = dict(PRIVATE_MODE.findall(bytes(self.raw)))
        reset = all((state == b"h") == (mode in ON_AT_FIRST) for mode, state in modes.items())
        return reset and termios.tcgetattr(self._theirs) == self._modes

    def unread_input(self):
        """What a shell would find typed at its prompt, now that the program has ended."""
        tty.setraw(self._theirs, termios.TCSANOW)
        return os.read(self._theirs, 4096) if select([self._theirs], [], [], 0.1)[0] else b""

    def _log_in(self):
        os.login_tty(self._theirs)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job passes on "ignore"

    def _drawn_up_to(self, end):
        self._parser.feed(KITTY_KEYBOARD.sub(b"", self.raw[self._parsed : end]))
        self._parsed = max(self._parsed, end)
        return self._screen

    def _position_at(self, end):
        if moved := JUST_MOVED.search(self.raw[max(0, end - 12) : end]):
            return moved[1]
        cursor = self._drawn_up_to(end).cursor
        return b"%d;%d" % (cursor.y + 1, cursor.x + 1)

    def _is_drained(self):
        return not (self.in_flight or self._has_output(0))

    def _has_output(self, patience):
        return bool(select([self._ours] if self._ours else [], [], [], patience)[0])

    def _carry(self):
        idle = not self.in_flight
        if self._has_output(0.005):
            self.in_flight += os.read(self._ours, 1 << 16)
        now, count = monotonic(), len(self.in_flight)
        if idle or not self.rate:
            self._sent_until = now
        if self.rate:
            count = min(count, int((now - self._sent_until) * self.rate))
            self._sent_until += count / self.rate
        seam = max(0, len(self.raw) - len(ASK_POSITION) + 1)  # a request may arrive in two parts
        if count:
            self.raw += self.in_flight[:count]
            del self.in_flight[:count]
            self.last_byte_at = now
        while self.answers and (seam := self.raw.find(ASK_POSITION, seam) + 1):
            self._typed += b"\x1b[%bR" % self._position_at(seam - 1)
        self.send(b"")
