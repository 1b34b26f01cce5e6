"""From text to a term, and back: source, tokens, grammar, builder; printer. Nothing read is ever run."""
