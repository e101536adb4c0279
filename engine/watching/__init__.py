"""What runs inside the user's own Python, to read each update's formula from the running script.

It needs only the standard library of Python 3.9, and its modules import each other relatively,
since qtui itself may not be installed there. It judges nothing: it sends a `tape` to qtui.

    running → rewriting → the hooks of `expressions`, `calls` and `statements` → `recording`
"""
