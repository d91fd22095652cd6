"""A model saved in any released format opens whole, and gives the answers that it gave then."""

import json

import pytest
from components import FACTORIES, annotate, unfitted
from shared_data import ROOT

from spacy_maxent.storage import FORMAT_VERSION


def flatten(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


@pytest.mark.parametrize("factory", FACTORIES)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_released_model(version, factory):
    folder = ROOT / "tests" / "released" / f"v{version}"
    nlp = unfitted(factory)
    nlp.get_pipe(factory).from_disk(folder / factory)
    saved = json.loads((folder / "answers.json").read_text("utf8"))
    found = annotate(nlp, saved["texts"])
    assert flatten(found) == [
        pytest.approx(value, rel=1e-4, abs=1e-6) if isinstance(value, float) else value
        for value in flatten(saved[factory])
    ]
