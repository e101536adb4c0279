import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it needs the locale C.UTF-8")
@pytest.mark.parametrize(
    ("env", "is_ascii"), [({"LANG": "C", "LC_ALL": "C.UTF-8"}, False), ({"LANG": "C"}, True)]
)
def test_utf8_mode_does_not_hide_the_locale(env, is_ascii):
    """From Python 3.15 that mode is always on."""
    script = "from qtui.tui.console import needs_ascii; print(needs_ascii())"
    shown = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], env=env)
    assert shown.decode().strip() == str(is_ascii)
