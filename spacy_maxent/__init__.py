"""Maximum entropy and n-gram components for spaCy.

spaCy imports this package for every pipeline, so nothing heavy may be imported here.
"""

from .features.attributes import token_attribute

__version__ = "0.1.0"
__all__ = ["token_attribute"]
