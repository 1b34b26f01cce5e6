"""How far a truncated series is from the truth: measured, bounded, and after resummation."""
