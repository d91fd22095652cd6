"""The `text_quality` factory."""

from typing import Any

from spacy.language import Language

lazy from ..pipeline.quality import TextQuality


@Language.factory(
    "text_quality", assigns=["doc._.quality"], default_config={"lm": None, "prefix": ""}
)
def make_text_quality(nlp: Language, name: str, lm: str | None, prefix: str) -> Any:
    return TextQuality(nlp, name, lm=lm, prefix=prefix)
