"""spaCy's rule-based tokenizer, with caches that keep working on real text.

spaCy caches the tokens of each whitespace-separated chunk, but only for 10,000 chunks, and not
after a text's first special case, such as "n't" or a line break. Every other chunk goes through
the affix patterns each time. Here each new chunk is passed through once more on its own, which
gets it into a larger cache, and the patterns' answers are remembered for the chunks that spaCy
never caches. spaCy's own code still makes every token, so the tokens cannot differ.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex, registry

CACHED_CHUNKS = 250_000
REMEMBERED_ANSWERS = 50_000
_LONGEST_REMEMBERED = 100


class _Answers(dict[str, Any]):
    """A function's recent results. Looking one up runs no Python code."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function
        self.new: list[str] | None = None  # if a list, it collects the strings asked about

    def __missing__(self, string: str) -> Any:
        answer = self.function(string)
        if len(string) <= _LONGEST_REMEMBERED:
            if len(self) >= REMEMBERED_ANSWERS:
                self.clear()
            self[string] = answer
            if self.new is not None:
                self.new.append(string)
        return answer


class CachingTokenizer(Tokenizer):
    """Takes the arguments of `spacy.tokenizer.Tokenizer`, and saves in the same format."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._answers = [
            _Answers(partial(find, self))
            for find in (Tokenizer.find_prefix, Tokenizer.find_suffix, Tokenizer.find_infix)
        ]
        self.find_prefix, self.find_suffix, self.find_infix = (
            answers.__getitem__ for answers in self._answers
        )
        # spaCy asks for the prefix of each chunk that its cache lacks.
        self._missed: list[str] = []
        self._answers[0].new = self._missed
        self._was_in_zone = False
        self._offered = 0
        super().__init__(*args, **{"max_cache_size": CACHED_CHUNKS, **options})

    def __call__(self, string: str) -> Doc:
        doc = Tokenizer.__call__(self, string)
        if self._missed or self._was_in_zone:
            self._cache_missed()
        return doc

    def _cache_missed(self) -> None:
        missed = self._missed.copy()
        if self.vocab.in_memory_zone:
            # The cache would point to words that the zone frees, so spaCy adds nothing to it.
            self._was_in_zone = True
        elif self._was_in_zone:
            # Chunks first met in a zone must be noticed again.
            self._was_in_zone = False
            self._answers[0].clear()
        elif self._offered < 2 * self.max_cache_size:  # by then the cache is full
            self._offered += len(missed)
            for chunk in missed:
                Tokenizer.__call__(self, chunk)
        self._missed.clear()

    def _flush_cache(self) -> None:
        """spaCy calls this after every change to a pattern or a special case."""
        super()._flush_cache()
        for answers in self._answers:
            answers.clear()
        self._missed.clear()
        self._offered = 0


def create(nlp: Language) -> Callable[[str], Doc]:
    """The language's own tokenizer: with these caches if it is rule-based, else as it is."""
    own = nlp.default_config["nlp"]["tokenizer"]
    if own["@tokenizers"] != "spacy.Tokenizer.v1":
        return registry.resolve({"tokenizer": own})["tokenizer"](nlp)
    rules = nlp.Defaults
    return CachingTokenizer(
        nlp.vocab,
        rules=rules.tokenizer_exceptions,
        prefix_search=compile_prefix_regex(rules.prefixes).search if rules.prefixes else None,
        suffix_search=compile_suffix_regex(rules.suffixes).search if rules.suffixes else None,
        infix_finditer=compile_infix_regex(rules.infixes).finditer if rules.infixes else None,
        token_match=rules.token_match,
        url_match=rules.url_match,
    )
