"""From a user's script to what the judge takes.

    launching → watched → runs → reading → experience → one_step, returns or traces → debugging

Provenance says what each update was made from, and the numbers say whether that made it wrong.
A mistake is named only where a script departs from the textbook in a regular way. What is merely
unusual is left unchecked.
"""
