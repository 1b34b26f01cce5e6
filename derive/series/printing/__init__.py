"""A series as a person would write it: factored, in text, LaTeX or SymPy."""
