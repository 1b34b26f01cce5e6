"""The whole chain, checked: series, generated functions, quadrature and properties."""
