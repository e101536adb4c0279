"""The update rules. To add one, write its module and list it here."""

from qtui.engine.learning.rules import (
    double_q,
    dyna_q,
    expected_sarsa,
    prioritized_sweeping,
    q_learning,
    returns,
    sarsa,
    traces,
)

_ONE_STEP = q_learning.RULE, sarsa.RULE, expected_sarsa.RULE, double_q.RULE
_MANY_STEPS = returns.N_STEP_SARSA, returns.MONTE_CARLO, traces.SARSA_LAMBDA, traces.Q_LAMBDA
_WITH_A_MODEL = dyna_q.RULE, dyna_q.PLUS, prioritized_sweeping.RULE
RULES = {rule.name: rule for rule in (*_ONE_STEP, *_MANY_STEPS, *_WITH_A_MODEL)}
