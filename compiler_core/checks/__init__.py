"""Turns what the analyses know into diagnostics.

A rule is a file in a folder of `rules`. Its `check` function takes a procedure and gives findings
(`findings.py`), which have no line numbers. Its docstring is its manual and its test. `registry.py` lists
the rules, and `report.py` runs them over a file and applies severities and `ignore` comments. `trial.py`
tries a fix on a copy before it is called safe.
"""
