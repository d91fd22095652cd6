"""The callbacks that the shipped configs name."""

from collections.abc import Callable

from spacy.language import Language
from spacy.util import registry

lazy from ..workflows.saving import drop_training_strings


@registry.callbacks("spacy_maxent.drop_training_strings.v1")
def make_drop_training_strings() -> Callable[[Language], Language]:
    """For `training.before_to_disk`: keeps the training texts out of `vocab/strings.json`."""
    return drop_training_strings
