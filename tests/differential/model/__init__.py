"""A second, naive implementation of the language that generated programs use.

The tiers share a front end and an IR, so they can agree on a wrong answer. The model shares no
code with them and optimises nothing. Where it does not know the answer, it says so.
"""
