"""What is averaged, and over what: links, laws, and the model that joins them."""
