"""Closed forms for m, g and the slope that keep a proved error bound at every eta and sigma."""
