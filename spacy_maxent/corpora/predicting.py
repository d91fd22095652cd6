"""A whole pipeline on strings. Docs are made only for components that need them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..pipeline.upstream import ANYTHING, is_ours
from ..tokens import reader_of
from ..tokens.reader import as_iterable, in_groups, make_doc, with_texts
from .fields import Fields, Processed, pipeline_fields
from .long_texts import run_pipeline
from .worker import collector_paused
lazy from ..textcat.columns import column_rows

_ONLY_ON_DOCS = frozenset({ANYTHING, "NORM"})


def predict(
    nlp: Language, texts: Iterable[str], *, columns: Any = None
) -> Iterator[dict[str, Any]]:
    """The pipeline's answers for each text, lazily: a dict of the fields that `annotate` writes.

    Args:
        nlp: Any spaCy pipeline. With only this package's components, no Docs are made.
        texts: Any iterable of strings, a pandas or Arrow column included.
        columns: For a categorizer with feature columns: a DataFrame, a dict with a list for each
            column, or a dict for each text.
    """
    groups = pipeline_fields(nlp)
    rows = None if columns is None else column_rows(columns)
    return _answers(
        nlp, groups, in_groups(texts if type(texts) is list else as_iterable(texts)), rows
    )


def _answers(
    nlp: Language, groups: list[Fields], batches: Iterable[list[Any]], rows: Iterator[Any] | None
) -> Iterator[dict[str, Any]]:
    names = [name for group in groups for name in group.names]
    for texts in batches:
        if not isinstance(texts[0], str):
            raise TypeError("`texts` must be strings. For Docs, use nlp.pipe or each `predict`.")
        cells = None if rows is None else list(islice(rows, len(texts)))
        if cells is not None and len(cells) < len(texts):
            raise ValueError("`columns` has fewer rows than there are texts.")
        with collector_paused():
            processed = process(nlp, texts, cells)
            answers = zip(*[column for g in groups for column in g.read(processed)], strict=True)
        yield from (dict(zip(names, values, strict=True)) for values in answers)
    if rows is not None and next(rows, None) is not None:
        raise ValueError("`columns` has more rows than there are texts.")


def process(
    nlp: Language,
    texts: list[str],
    cells: list[dict[str, Any]] | None = None,
    skipped: Collection[str] = (),
    docs: Sequence[Doc | None] = (),
) -> Processed:
    """Run a pipeline on one batch of strings.

    `cells` are each text's feature columns. The `skipped` components need not run, since nobody
    wants their answers. `docs` has a bare Doc for each text that is tokenized already.
    """
    pipeline: Any = [pair for pair in nlp.pipeline if pair[0] not in skipped]
    given = docs and [doc or make_doc(nlp.tokenizer, t) for doc, t in zip(docs, texts, strict=True)]
    if not _needs_docs(pipeline):
        batch = reader_of(nlp).read(given or texts)
        batch.texts, batch.rows = texts, cells
        results = {name: part.apply(batch) for name, part in pipeline}
        return Processed(batch, results)
    made: list[Any] = list(given or (make_doc(nlp.tokenizer, text) for text in texts))
    for doc, row in zip(made, cells or (), strict=False):
        doc._.columns = row
    made = list(run_pipeline(nlp, made))
    return Processed(with_texts(reader_of(nlp).read(made), texts), {}, made)


def _needs_docs(pipeline: list[tuple[str, Any]]) -> bool:
    for number, (_, component) in enumerate(pipeline):
        if not (is_ours(component) and _ONLY_ON_DOCS.isdisjoint(component.reads)):
            return True
        # A later splitter may change the tokens under the results of earlier components.
        if number and component.factory == "maxent_sentencizer":
            return True
    return False
