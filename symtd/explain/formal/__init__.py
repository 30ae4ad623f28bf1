"""From a certificate to a file that Lean checks.

Only the statement has to be right: `notation.lean`, `lean_statement` and what that imports. The
rest proves each law that the kernel reports (see `reasons`), so a fault there cannot make Lean
accept anything false.
"""
