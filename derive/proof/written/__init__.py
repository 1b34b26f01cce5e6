"""Keeps a formula as its author wrote it.

Left alone, SymPy makes `x/x` 1 and decides signs in floating point, and Python's `and` drops an operand. So
the source is run with a stand-in for each operator and function that would (`rewriting`, `stand_ins`). A
proof file is run only that way. Of any other program, what leads to a theorem is run again (`call_site`).
"""
