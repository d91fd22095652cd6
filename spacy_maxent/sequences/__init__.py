"""The sequence labeller behind the tagger and the entity recognizer."""
