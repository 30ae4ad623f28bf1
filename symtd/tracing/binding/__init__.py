"""Matching a function's parameters and results to the inputs and the output of a spec."""
