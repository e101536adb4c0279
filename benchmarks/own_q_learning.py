"""Q-learning as a user would write it, for `--algo FILE.py`."""


def target(reward, gamma, next_values):
    return reward + gamma * max(next_values)
