"""Builds the bundled sentence models: `python -m scripts.sentence_models DATA_FOLDER`."""
