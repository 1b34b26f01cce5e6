"""What the two rules share: the codes of what they compute, and the shape of a call."""

from numba import types

from numeric.float64.compiler import READ, WRITE, lane_helper

# OFFSET is |eta| - v/2 - |g|. It stays small far out, where a difference of two g's would cancel.
# RATE is ∂m/∂v and SPREAD is m (1 - m), in one unit. From ATTENUATION on, the narrow rule reaches further.
MEAN, PREDICTOR, SLOPE, OFFSET, ATTENUATION, VARIANCE, RATE, SPREAD = range(8)

# Points are gathered into tiles of this many, so that each pass over a tile runs in vector registers.
LANES = 64

# (quantity, eta, spread of length 1 or len(eta), whether the spread is a variance, out)
# If `out` is twice as long as eta, its second half gets the slope, from the same sums.
FILL = types.intp(types.intp, READ, READ, types.boolean, WRITE)


@lane_helper
def vectors(count: int) -> int:
    """Return the lanes that fill whole vector registers."""
    return min(count + 7 & -8, LANES)
