"""One thin component per factory, and their shared fitting and saving."""
