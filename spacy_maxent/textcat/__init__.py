"""Text categories: from features to a design, training, calibration, routing and explanations.

A text is word n-grams, character n-grams, named numbers and an encoder's vector. Prediction goes
through `word_lookup`, `model` and `router`. Training goes through `reading`, `examples`, `design`,
`folds`, `tuning` and `training`, none of which prediction imports.
"""
