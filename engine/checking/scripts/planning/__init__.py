"""Value iteration, policy evaluation and policy iteration, which need no steps.

A backup's weights are its model. They must add up to one γ, and the values must end at that
model's fixed point.
"""
