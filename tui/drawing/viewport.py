"""Scrolling that follows a place."""


def following(first: int, shown: int, total: int, wanted: int) -> int:
    """The first of `shown` places, moved only when `wanted` nears an edge, and then to centre it.

    Scrolling a line at a time would resend the whole pane at every step.
    """
    edge = min(1, (shown - 1) // 4)
    if not first + edge <= wanted < first + shown - edge:
        first = wanted - shown // 2
    return max(0, min(first, total - shown))
