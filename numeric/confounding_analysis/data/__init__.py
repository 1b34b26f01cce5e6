"""From a frame to a sample: variables, their levels, and the survey design."""
