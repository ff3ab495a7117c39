"""From a text to its embedding, with any encoder or decoder."""
