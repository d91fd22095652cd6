"""The built-in token attributes. Saved models hold their values, so none may ever change."""

from operator import itemgetter

from spacy.lang.lex_attrs import word_shape

from .attributes import SOURCES, Attribute


class _Affix:
    """The first or last characters of a word, in lower case."""

    def __init__(self, part: slice) -> None:
        self.cut = itemgetter(part)

    def __call__(self, text: str) -> str:
        return self.cut(text.lower())


BUILT_IN = {
    attribute.name: attribute
    for attribute in [
        *(Attribute(source.lower(), source=source) for source in SOURCES),
        Attribute("lower", str.lower),
        Attribute("shape", word_shape),
        *(Attribute(f"prefix{size}", _Affix(slice(size))) for size in range(1, 7)),
        *(Attribute(f"suffix{size}", _Affix(slice(-size, None))) for size in range(1, 7)),
    ]
}
