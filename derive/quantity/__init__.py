"""A quantity: a name, or any formula in expectations. Series, values, verdicts and plots follow from it."""
