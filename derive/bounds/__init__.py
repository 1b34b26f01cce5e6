"""Certified values and bounds of terms, by Arb and exact algebra alone. Nothing here knows of links."""
