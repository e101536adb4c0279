import numpy as np


def memory(states, actions):
    return np.zeros((states, actions)), np.zeros(1, int)


def learn(agent, step, memory):
    counts, steps = memory
    counts[step.state, step.action] += 1
    steps[0] += 1
    ahead = 0.0 if step.terminated else max(agent.q[step.next_state])
    alpha = 1 / counts[step.state, step.action]
    agent.update(step.state, step.action, step.reward + agent.gamma * ahead, alpha)


def epsilon(step, episode):
    return 1 / episode
