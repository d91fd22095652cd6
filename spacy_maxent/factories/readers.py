"""The corpus reader for spaCy's configs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

lazy from ..corpora.bad_rows import open_account
lazy from ..formats import read_docs


@registry.readers("spacy_maxent.Corpus.v1")
def create_corpus(
    path: str | Path | list[str] | None,
    gold_tokens: bool = False,
    format: str | None = None,
    plain_text: str = "text",
    encoding: str | None = None,
    text_column: str | list[str] | None = None,
    label_column: str | list[str] | None = None,
    label_separator: str | None = None,
    with_labels: bool = True,
    delimiter: str | None = None,
    header: bool = True,
    quoted: bool = True,
    paragraphs: bool = True,
    sentences_per_record: int = 10,
    sheet: str | None = None,
    annotations: Sequence[str] = ("sents", "entities"),
    bad_rows: str | Path | None = None,
) -> Callable[[Language], Iterator[Example]]:
    """Examples from any file that `spacy_maxent.formats.read_docs` reads, with its options."""
    # spaCy checks a config against this signature, so the options are spelled out.
    arguments: dict[str, Any] = dict(locals())
    del arguments["bad_rows"]

    def read_examples(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise ValueError("The corpus has no `path`. Set it, for example with --paths.train.")
        with open_account(bad_rows) if bad_rows else nullcontext() as account:
            for reference in read_docs(nlp, account=account, **arguments):
                yield Example(_unannotated(reference), reference)

    return read_examples


def _unannotated(doc: Doc) -> Doc:
    """The same tokens, with only what a tokenizer sets."""
    words, spaces = doc.to_array(["ORTH", "SPACY"]).T.tolist()
    norms: Any = doc.to_array(["NORM"])
    return Doc(doc.vocab, words, spaces).from_array(["NORM"], norms)
