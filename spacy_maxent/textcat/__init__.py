"""Text categories: from features to a design, training, calibration and explanations.

A text is three blocks of features: word n-grams, character n-grams and the user's own numbers.
Training goes through `examples`, `design`, `tuning`, `calibration` and `training`, none of which
prediction imports.
"""
