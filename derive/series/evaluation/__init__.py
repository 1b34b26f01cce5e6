"""A series as a function of numbers, in float64 and to any precision."""
