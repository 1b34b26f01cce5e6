"""From text to a tree: source, tokens, grammar, builder."""
