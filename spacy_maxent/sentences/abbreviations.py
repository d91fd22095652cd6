"""The abbreviations that a pipeline gives its sentence model."""

import re
from collections.abc import Sequence
from importlib.resources import files

from spacy.language import Language

_FOREIGN_TITLES = ("Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "Rev.", "Sen.", "St.")


class Abbreviations:
    """Those of a language's lists and tokenizer exceptions, and the user's `own`."""

    def __init__(self, nlp: Language, own: Sequence[str] = ()) -> None:
        self.lang, self.own = nlp.lang or "xx", own
        exceptions = nlp.Defaults.tokenizer_exceptions or {}
        self._dotted = [text for text in exceptions if text[-1] == "." and text[0].isalpha()]

    def groups(self, revision: int) -> dict[str, str]:
        """From each abbreviation to its group, as a model of this revision knows them."""
        groups = dict.fromkeys(self._dotted, "other")
        if self.lang == "en":
            groups |= _read_list("abbreviations.txt", "")
        else:
            groups |= _read_list("abbreviations_xx.txt", f"{self.lang} ")
        if revision > 1:
            groups |= _read_list("abbreviations_2.txt", f"{self.lang} ")
            if self.lang != "en":
                # Foreign names keep their titles.
                groups |= dict.fromkeys(_FOREIGN_TITLES, "title")
        return groups | dict.fromkeys(self.own, "user")


def _read_list(name: str, tag: str) -> dict[str, str]:
    text = re.sub(r"(?m)^#.*", "", files("spacy_maxent").joinpath("models", name).read_text("utf8"))
    groups = re.findall(rf"(?m)^\[{re.escape(tag)}(\w+)\]$([^[]*)", text)
    return {entry: group for group, entries in groups for entry in entries.split()}
