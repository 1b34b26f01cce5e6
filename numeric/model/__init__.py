"""What is averaged, and over what: links, laws, and the model that joins them."""

from numeric.model.model import Model

__all__ = ["Model"]
