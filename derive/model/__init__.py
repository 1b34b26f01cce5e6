"""A link and a law, described by derivatives and moments, and the `Model` that pairs them."""

from derive.model.model import Model

__all__ = ["Model"]
