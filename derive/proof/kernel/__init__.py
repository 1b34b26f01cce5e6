"""All that a verdict rests on. It imports no search, and checks whatever a search suggests.

Start at `checker.py`; docs/proofs.md gives a reading order.
"""
