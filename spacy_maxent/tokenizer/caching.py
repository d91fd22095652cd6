"""spaCy's rule-based tokenizer, with caches that keep working on real text.

spaCy caches the tokens of each whitespace-separated chunk, but only for 10,000 chunks, and not
after a text's first special case, such as "n't" or a line break. Every other chunk goes through
the affix patterns each time. Here new chunks are passed through once more, away from special
cases, which gets them into a larger cache. The patterns' answers are remembered too, for the
chunks that spaCy never caches. spaCy's own code still makes the tokens, unless a chunk is long.
"""

from collections.abc import Callable
from functools import partial
from string import punctuation
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex, registry

from ..tokens.patterns import infix_finder, suffix_finder
from ..tokens.reader import RULE_BASED
from ..tokens.rules import LONG_CHUNK, Piece, Rules
lazy from .japanese import LongJapaneseTokenizer

CACHED_CHUNKS = 250_000
REMEMBERED_ANSWERS = 50_000
_LONGEST_REMEMBERED = 100
# A few short texts would not repay the preparation of the shortcuts.
_WARM_UP = 1000
_BATCH = 32
_PUNCTUATION = punctuation + "‘’“”«»„…–—"


class _Answers(dict[str, Any]):
    """A function's recent results. Looking one up runs no Python code."""

    function: Callable[[str], Any]
    notice: Callable[[str], None] | None = None  # told of each string that is new

    def __missing__(self, string: str) -> Any:
        answer = self.function(string)
        if len(string) <= _LONGEST_REMEMBERED:
            if len(self) >= REMEMBERED_ANSWERS:
                self.clear()
            self[string] = answer
            if self.notice:
                self.notice(string)
        return answer


class CachingTokenizer(Tokenizer):
    """Takes the arguments of `spacy.tokenizer.Tokenizer`, and saves in the same format."""

    _linear: Rules | None

    def __init__(self, *args: Any, **options: Any) -> None:
        self._prefixes, self._suffixes, self._infixes = _Answers(), _Answers(), _Answers()
        self.find_prefix = self._prefixes.__getitem__
        self.find_suffix = self._suffixes.__getitem__
        self.find_infix = self._infixes.__getitem__
        # spaCy asks for the prefix of each chunk that its cache lacks.
        self._missed: list[str] = []
        self._prefixes.notice = self._missed.append
        self._start_afresh()
        super().__init__(*args, **{"max_cache_size": CACHED_CHUNKS, **options})

    def __call__(self, string: str) -> Doc:
        if len(string) > LONG_CHUNK and _has_long_chunk(string):
            return self._in_linear_time(string)
        doc = Tokenizer.__call__(self, string)
        if self._missed:
            self._note_misses()
        return doc

    def _in_linear_time(self, string: str) -> Doc:
        """spaCy searches a whole chunk for each affix, so a run of n symbols would cost it n²."""
        self._linear = self._linear or Rules(self)
        words, spaces = self._linear.tokenize(string)
        doc = Doc(self.vocab, list(map(str, words)), spaces)
        for index, word in enumerate(words):
            if isinstance(word, Piece) and word.norm:
                doc[index].norm_ = word.norm
        return doc

    def _flush_cache(self) -> None:
        """spaCy calls this after every change to a pattern or a special case."""
        super()._flush_cache()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._prefixes.function = partial(Tokenizer.find_prefix, self)
        self._suffixes.function = partial(Tokenizer.find_suffix, self)
        self._infixes.function = partial(Tokenizer.find_infix, self)
        for remembered in (self._prefixes, self._suffixes, self._infixes, self._missed):
            remembered.clear()
        self._linear = None
        self._waiting: list[str] = []
        self._special_cores: set[str] | None = None
        self._offered = 0
        self._was_in_zone = False

    def _note_misses(self) -> None:
        if self._special_cores is None and len(self._prefixes) >= _WARM_UP:
            self._special_cores = {rule.strip(_PUNCTUATION) for rule in self.rules}
            self._suffixes.function = suffix_finder(self.suffix_search) or self._suffixes.function
            self._infixes.function = infix_finder(self.infix_finditer) or self._infixes.function
        if self.vocab.in_memory_zone:
            # The cache would point to words that the zone frees, so spaCy adds nothing to it.
            self._was_in_zone = True
        else:
            if self._was_in_zone:  # chunks that were first met there must be noticed again
                self._was_in_zone = False
                self._prefixes.clear()
            if self._offered < 2 * self.max_cache_size:  # by then the cache is full
                self._waiting += self._missed
            if len(self._waiting) >= _BATCH:
                self._cache_waiting()
        self._missed.clear()

    def _cache_waiting(self) -> None:
        """Tokenize the waiting chunks again. A wrong guess here costs only time."""
        chunks, self._waiting = self._waiting, []
        self._offered += len(chunks)
        cores, together = self._special_cores, []
        for chunk in chunks:
            # A special case would keep all later chunks of the same call out of the cache.
            if cores is None or chunk.isspace() or chunk.strip(_PUNCTUATION) in cores:
                Tokenizer.__call__(self, chunk)
            else:
                together.append(chunk)
        for start in range(0, len(together), _BATCH):
            Tokenizer.__call__(self, " ".join(together[start : start + _BATCH]))


RULE_BASED.add(CachingTokenizer)


def _has_long_chunk(string: str) -> bool:
    step = LONG_CHUNK // 2  # a long chunk covers one of these stretches whole
    if all(string.find(" ", i, i + step) >= 0 for i in range(0, len(string) - step + 1, step)):
        return False
    return max(map(len, string.split()), default=0) > LONG_CHUNK


def create(nlp: Language) -> Callable[[str], Doc]:
    """The language's own tokenizer: with these caches if it is rule-based, else as it is."""
    own = nlp.default_config["nlp"]["tokenizer"]
    if own["@tokenizers"] == "spacy.ja.JapaneseTokenizer":
        return LongJapaneseTokenizer(nlp.vocab, own["split_mode"])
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
