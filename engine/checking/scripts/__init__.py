"""Judge a watched script by what its values did. No name in its source decides anything.

watched → tables → forms → planning, or: updates → runs → steps → the checks → transcript
"""
