"""Watching a call of the user's code: the lines that it runs, its work and its deadline."""
