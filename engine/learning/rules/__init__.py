"""The update rules. To add one, write its module and list it here."""

from qtui.engine.learning.rules import (
    double_q,
    dyna_q,
    dyna_q_plus,
    expected_sarsa,
    monte_carlo,
    n_step_sarsa,
    prioritized_sweeping,
    q_lambda,
    q_learning,
    sarsa,
    sarsa_lambda,
)

RULES = {
    rule.name: rule
    for rule in (
        q_learning.RULE,
        sarsa.RULE,
        expected_sarsa.RULE,
        double_q.RULE,
        n_step_sarsa.RULE,
        monte_carlo.RULE,
        sarsa_lambda.RULE,
        q_lambda.RULE,
        dyna_q.RULE,
        dyna_q_plus.RULE,
        prioritized_sweeping.RULE,
    )
}
