"""Whether a formula is exact, and if not, to what order it is right. `comparison` is the way in.

Formula and `true_series` are subtracted as `power_series`, which gives an `agreement`. In `small_spread` the
coefficients are balls, and then exact values `on_range`. In the `other_limits` they are always exact
`coefficients`, in other `scales` than sigma.
"""
