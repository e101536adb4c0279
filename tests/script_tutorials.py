"""Right scripts in the manners of well-known tutorials, with one slip for each."""

# ruff: noqa: E501

from script_loops import HEAD

ROOMS = f"""{HEAD}
import numpy as np
np.random.seed(0)
R = np.matrix([[-1, 0, -1, -1], [0, -1, 0, -1], [-1, 0, -1, 100], [-1, -1, 0, 100]])
Q = np.matrix(np.zeros([4, 4]))
def update(room, door):
    best = np.where(Q[door,] == np.max(Q[door,]))[1]
    best = int(np.random.choice(best))
    value = Q[door, best]
    Q[room, door] = R[room, door] + gamma * value
for _ in range(500):
    room = np.random.randint(4)
    update(room, int(np.random.choice(np.where(R[room,] >= 0)[1])))
"""
WAREHOUSE = f"""{HEAD}
import numpy as np
rewards = np.full((3, 4), -1.0)
rewards[0, 3], rewards[1, 3] = 100, -100
q_values = np.zeros((3, 4, 4))
for episode in range(99):
    row, column = divmod(random.choice([0, 2, 4, 8, 11]), 4)
    while rewards[row, column] == -1:
        action = pick(list(q_values[row, column]))
        old_row, old_column = row, column
        row, column = divmod(moved(row * 4 + column, action), 4)
        reward = rewards[row, column]
        old_q = q_values[old_row, old_column, action]
        difference = reward + (gamma * np.max(q_values[row, column])) - old_q
        q_values[old_row, old_column, action] = old_q + (alpha * difference)
"""
RANDOM_START = f"""{HEAD}
import numpy as np
np.random.seed(0)
env = Maze(limit=30)
q_table = np.random.uniform(-2, 0, (3, 4, 4))
for episode in range(99):
    cell, done = divmod(env.reset()[0], 4), False
    while not done:
        action = pick(list(q_table[cell]))
        seen, reward, ended, cut, _ = env.step(action)
        new_cell, done = divmod(seen, 4), ended or cut
        if not done:
            future = np.max(q_table[new_cell])
            current = q_table[cell + (action,)]
            q_table[cell + (action,)] = (1 - alpha) * current + alpha * (reward + gamma * future)
        elif ended:
            q_table[cell + (action,)] = 0 if reward > 0 else -50
        cell = new_cell
"""
CHASE = f"""{HEAD}
q_table = {{(x, y): [random.uniform(-5, 0) for _ in range(2)] for x in range(-5, 6) for y in range(-5, 6)}}
for episode in range(200):
    me, food, foe = random.sample(range(6), 3)
    for _ in range(20):
        obs = (me - food, me - foe)
        action = pick(q_table[obs])
        me = min(5, max(0, me + 2 * action - 1))
        reward = -30 if me == foe else 25 if me == food else -1
        new_obs = (me - food, me - foe)
        future = max(q_table[new_obs])
        current = q_table[obs][action]
        if reward != -1:
            new_q = reward
        else:
            new_q = (1 - alpha) * current + alpha * (reward + gamma * future)
        q_table[obs][action] = new_q
        if reward != -1:
            break
"""
COURSE = f"""{HEAD}
class Counter(dict):
    def __getitem__(self, key):
        self.setdefault(key, 0)
        return dict.__getitem__(self, key)
class Agent:
    def __init__(self):
        self.values, self.alpha, self.discount = Counter(), alpha, gamma
    def legal(self, state):
        return [] if state in ENDS else [a for a in "0123" if moved(state, int(a)) != state]
    def getQValue(self, state, action):
        return self.values[(state, action)]
    def getValue(self, state):
        found = [self.getQValue(state, action) for action in self.legal(state)]
        return max(found) if found else 0.0
    def update(self, state, action, nextState, reward):
        sample = reward + self.discount * self.getValue(nextState)
        self.values[(state, action)] = (1 - self.alpha) * self.getQValue(state, action) + self.alpha * sample
agent = Agent()
def do_action(state, action):
    return moved(state, int(action)), ENDS.get(moved(state, int(action)), -0.5)
for episode in range(60):
    state = 8
    while agent.legal(state):
        action = random.choice(agent.legal(state))
        nextState, reward = do_action(state, action)
        agent.update(state, action, nextState, reward)
        state = nextState
"""
FIRST_SIGHT = f"""{HEAD}
q = {{}}
def learn(state, action, reward, value):
    old = q.get((state, action), None)
    if old is None:
        q[(state, action)] = reward
    else:
        q[(state, action)] = old + alpha * (value - old)
for episode in range(60):
    state, done = env.reset()[0], False
    while not done:
        action = pick([q.get((state, a), 0.0) for a in range(4)])
        next_state, reward, done = env.step(action)[:3]
        best = max([q.get((next_state, a), 0.0) for a in range(4)])
        learn(state, action, reward, reward + gamma * best)
        state = next_state
"""
NIM = f"""{HEAD}
q = {{}}
def best_future(pile):
    best = None
    for take in range(1, min(pile, 3) + 1):
        value = q.get((pile, take), 0)
        if best is None or value > best:
            best = value
    return best or 0
def update(pile, take, new_pile, reward):
    old = q.get((pile, take), 0)
    future = best_future(new_pile)
    q[pile, take] = old + alpha * (reward + gamma * future - old)
for game in range(300):
    pile, player, last = 12, 0, [None, None]
    while pile:
        take = random.randint(1, min(pile, 3))
        last[player], pile, player = (pile, take), pile - take, 1 - player
        if not pile:
            update(*last[1 - player], pile, -1)
        if last[player]:
            update(*last[player], pile, 0 if pile else 1)
"""
NEGAMAX = f"""{HEAD}
Q = {{pile: dict.fromkeys(range(1, min(pile, 3) + 1), 0.0) for pile in range(13)}}
for game in range(300):
    pile = 12
    while pile:
        take = random.choice(list(Q[pile]))
        left = pile - take
        reward = 0 if left else 1
        Q[pile][take] += alpha * (reward - gamma * max(Q[left].values(), default=0) - Q[pile][take])
        pile = left
"""
LAZY = f"""{HEAD}
import numpy as np
class Brain:
    def __init__(self):
        self.q_table, self.last = {{}}, None
    def row(self, state):
        if state not in self.q_table:
            self.q_table[state] = np.zeros(4)
        return self.q_table[state]
    def act(self, state, reward, done):
        if self.last:
            before, action = self.last
            target = reward + gamma * np.max(self.row(state)) * (1 - done)
            self.row(before)[action] += alpha * (target - self.row(before)[action])
        self.last = None if done else (state, pick(list(self.row(state))))
        return None if done else self.last[1]
brain = Brain()
for episode in range(60):
    state, reward, done = env.reset()[0], 0, False
    while (action := brain.act(f"cell {{state}}", reward, done)) is not None:
        state, reward, done, _, _ = env.step(action)
"""
SLIPS = {
    "rooms": (ROOMS, "+ gamma * value", "- gamma * value"),
    "warehouse": (
        WAREHOUSE,
        "np.max(q_values[row, column])",
        "np.max(q_values[old_row, old_column])",
    ),
    "random start": (RANDOM_START, "q_table[new_cell]", "q_table[cell]"),
    "chase": (CHASE, "max(q_table[new_obs])", "max(q_table[obs])"),
    "course": (COURSE, "getValue(nextState)", "getValue(state)"),
    "first sight": (FIRST_SIGHT, "(value - old)", "value"),
    "nim": (NIM, "future - old)", "future) - old"),
    "lazy": (LAZY, "np.max(self.row(state))", "np.max(self.row(before))"),
}
