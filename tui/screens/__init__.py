"""The screens: the debugger, and those that open over it."""
