"""Terms of our own, and the values that they can be given. Nothing here lets SymPy decide anything.

`terms` is the type, `functions` what each function means, `evaluation` the one walk over a term, and
`balls` and `fractions` its two rigorous values. `conversion` is the door from and to SymPy.
"""
