"""Token attributes: the named values that templates join and language models count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import catalogue
lazy from spacy.lang.lex_attrs import word_shape

# The columns of a Doc that an attribute can read. All but ORTH and NORM need an earlier component.
SOURCES = ("ORTH", "NORM", "LEMMA", "POS", "TAG", "MORPH", "DEP", "ENT_TYPE")


@dataclass(frozen=True)
class Attribute:
    """A function of the string in one column of a Doc, so it is computed once per word type."""

    name: str
    function: Callable[[str], str] = str
    source: str = "ORTH"


@dataclass(frozen=True)
class OneOf:
    """An attribute's function, where `describe` gives several attributes' values in less time."""

    describe: Callable[[str], tuple[str, ...]]
    place: int

    def __call__(self, text: str) -> str:
        return self.describe(text)[self.place]


_registry = catalogue.create("spacy_maxent", "attributes", entry_points=True)


def token_attribute[TextFunction: Callable[[str], str]](
    name: str, *, source: str = "ORTH"
) -> Callable[[TextFunction], TextFunction]:
    """Register a function from a token's text (or its `source` column) to a string."""
    if not name.isidentifier() or name.lower() in _built_in():
        raise ValueError(f"Name the attribute with a new identifier, such as 'stem', not {name!r}.")
    if source not in SOURCES:
        raise ValueError(f"Set `source` to one of {', '.join(SOURCES)}, not {source!r}.")

    def register(function: TextFunction) -> TextFunction:
        _registry.register(name, func=Attribute(name, function, source))
        return function

    return register


def get_attribute(name: str) -> Attribute:
    """A built-in attribute, named in either case, or a registered one."""
    built_in = _built_in()
    if name.lower() in built_in:
        return built_in[name.lower()]
    if name not in _registry:
        raise ValueError(
            f"There is no token attribute {name!r}. Use one of {', '.join(built_in)}, or register "
            f"it with @spacy_maxent.token_attribute({name!r}) before the pipeline is loaded "
            "(on spaCy's command line, with --code)."
        )
    found = _registry.get(name)
    return found if isinstance(found, Attribute) else Attribute(name, found)


@cache
def _built_in() -> dict[str, Attribute]:
    """Saved models hold these attributes' values, so none may ever change."""
    attributes = [
        *(Attribute(source.lower(), source=source) for source in SOURCES),
        Attribute("lower", str.lower),
        Attribute("shape", word_shape),
        *(Attribute(f"prefix{n}", partial(_affix, slice(n))) for n in range(1, 7)),
        *(Attribute(f"suffix{n}", partial(_affix, slice(-n, None))) for n in range(1, 7)),
    ]
    return {attribute.name: attribute for attribute in attributes}


def _affix(part: slice, text: str) -> str:
    return text.lower()[part]
