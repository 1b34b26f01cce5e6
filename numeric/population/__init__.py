"""The population mean of any Python function of correlated normal effects."""

from numeric.population.mean import PopulationMean, population_mean

__all__ = ["PopulationMean", "population_mean"]
