"""What is suggested to the kernel: witnesses, boxes, identities and z3's limits.

The kernel checks each, so a fault here can only leave a theorem undecided.
"""
