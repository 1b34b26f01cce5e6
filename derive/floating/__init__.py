"""SymPy expressions on numbers: forms that are safe in the tails, and one ladder of precision."""
