import numpy as np
import pytest

from spacy_maxent.ngram.corpus import encode, merge
from spacy_maxent.ngram.smoothing import KneserNey
from spacy_maxent.ngram.table import Table
from spacy_maxent.storage import ModelFileError

CORPUS = merge([encode(["abcab", "bca", "cab"])])
TABLE = KneserNey().estimate(CORPUS, 3).table
NAN, INFINITY = np.array([np.nan, np.inf], np.float32).view(np.int32)


# A unigram's four cells are its word, value, back-off weight and first extension.
@pytest.mark.parametrize(
    ("cell", "value"),
    [(12, 6), (12, -2), (13, NAN), (14, INFINITY), (3, -1), (15, 10**6), (27, 10**6)],
)
def test_cells_that_could_mislead_the_kernel_are_refused(cell, value):
    cells = TABLE.cells.copy()
    cells[cell] = value
    with pytest.raises(ModelFileError, match="1-grams are out of range"):
        Table.from_state({"cells": cells, "sizes": TABLE.sizes}, len(CORPUS.words))


def test_a_search_ends_where_no_slot_is_empty():
    cells = np.where(TABLE.cells == -1, 0, TABLE.cells)
    full = Table.from_state({"cells": cells, "sizes": TABLE.sizes}, len(CORPUS.words))
    stream = np.random.default_rng(0).integers(0, len(CORPUS.words), 500, np.int32)
    np.testing.assert_array_equal(full.score(stream), TABLE.score(stream))
