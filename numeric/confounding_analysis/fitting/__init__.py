"""Maximum likelihood for a categorical response, with separation and collinearity found and named."""
