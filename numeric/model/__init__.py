"""What is averaged, and over what: links, laws, and the model that joins them."""

from numeric.model.model import Model, resolve_model

__all__ = ["Model", "resolve_model"]
