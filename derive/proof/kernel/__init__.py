"""The rules of proof, on terms of our own. It imports neither SymPy nor a search, and checks each suggestion.

Start at `checker.py`.
"""
