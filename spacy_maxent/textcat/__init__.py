"""Text categories: from features to a design, training, calibration and explanations.

A text is three blocks of features: word n-grams, character n-grams and the user's own numbers.
Only `examples`, `design`, `calibration` and `training` import SciPy or the trainers.
"""
