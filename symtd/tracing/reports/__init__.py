"""The verdict on a function in words, with its counterexample and a regression test."""
