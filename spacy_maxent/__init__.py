"""Maximum entropy and n-gram components for spaCy.

spaCy imports this package for every pipeline, so all that is heavy is imported on first use.
"""

from .features.attributes import token_attribute
lazy from .chunks import chunk
lazy from .corpora.predicting import predict
lazy from .pipeline.cleaning import Cleaner, fit_limits
lazy from .splitting import split, split_stream

__version__ = "0.2.0"
__all__ = ["Cleaner", "chunk", "fit_limits", "predict", "split", "split_stream", "token_attribute"]
