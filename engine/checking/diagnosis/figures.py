"""Numbers in a finding's evidence."""


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * min(share, 1):.0f} %"
