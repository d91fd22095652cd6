"""Copies of annotated text as it looks in real documents, which treebanks do not show."""

import re
from collections.abc import Collection, Iterator
from random import Random

from .passages import Passage, has_stop

EMOJI = [*"😀😂🙂😊😍🎉👍🔥🙏😭✅🚀", "❤️", "👍🏽", ":)", ":(", ";)", ":D", ":-)"]
BULLETS = ["- ", "- ", "* ", "• ", "+ ", "– ", "  - ", "- [ ] "]
NUMBERINGS = ["{n}. ", "{n}. ", "{n}. ", "{n}) ", "({n}) ", "{a}) ", "({a}) ", "{a}. ", "{A}. "]
NUMBERINGS += ["{I}. ", "({i}) ", "2.{n} ", "3.{n}. "]
ROMAN = ["i", "ii", "iii", "iv", "v", "vi"]
HEADINGS = ["{}"] * 6 + ["# {}", "## {}", "### {}", "**{}**", "2. {}", "3.1 {}", "Part 2: {}"]
QUOTES = ['"{}"', "“{}”", "'{}'", "‘{}’", "({})", "({})", "[{}]", "**{}**", "*{}*"]
FOREIGN_QUOTES = ["„{}“", "»{}«", "«{}»", "« {} »", "«\u00a0{}\u00a0»", "”{}”"]
INLINE = ["[{}](https://example.org/docs)", "[{}](#notes)", "[{}][1]", "[{}]", "`{}`", "`{}()`"]
INLINE += ["**{}**", "*{}*", "_{}_", '"{}"', "({})"]
MODULES = [
    "pandas",
    "torch",
    "numpy",
    "np",
    "pd",
    "os",
    "http",
    "json",
    "io",
    "java",
    "System",
    "React",
    "Data",
    "std",
    "app",
    "db",
    "models",
]
_BEFORE_SURNAME = re.compile(r" ([^\W\d])[^\W\d]{2,} (?=([^\W\d])[^\W\d]{2})")
_PLAIN_STOP = re.compile(r"[^\W\d]{4}\.$")


class Layouts:
    """Draws on the punctuated, single-line passages of one corpus."""

    def __init__(self, passages: list[Passage], lang: str, stop_words: Collection[str]) -> None:
        self.random = Random(0)
        self.lang = lang
        self.stop_words = stop_words
        self.space = "" if lang in ("zh", "ja") else " "
        self.runs: list[Passage] = []
        if lang == "th":  # its few segments with a stop are not typical
            return
        runs = (
            passage[start : start + 4]
            for passage in passages
            for start in range(0, len(passage), 4)
        )
        self.runs = [
            [sentence.strip() for sentence in run]
            for run in runs
            if all(has_stop(sentence, lang) for sentence in run)
            and not any("\n" in sentence.strip() for sentence in run)
        ]

    def copies(self, count: int) -> Iterator[Passage]:
        """So many passages, each of one sort of layout."""
        sorts = [self.document] * 3 + [self.wrapped] * 3 + [self.decorated] * 3 + [self.lower_case]
        sorts += [self.shuffled, self.with_initials, self.with_names, self.with_labels]
        sorts += [self.with_markup, self.with_code_names if self.lang == "en" else self.dialogue]
        for _ in range(count if self.runs else 0):
            yield self.random.choice(sorts)()

    def wrapped(self) -> Passage:
        return self._wrap(self._paragraph(self.random.choice([1, 1, 2, 4, 4])), self._width())

    def lower_case(self) -> Passage:
        return [sentence.lower() for sentence in self._paragraph()]

    def shuffled(self) -> Passage:
        """Sentences from all over, so that each ending meets many beginnings."""
        passage = [self.random.choice(self._paragraph()) for _ in range(4)]
        if self.space and self.random.random() < 0.1:  # a sentence of a word or two
            passage[self.random.randrange(1, 4)] = f"{self.phrase().capitalize()}. "
        return passage

    def with_initials(self) -> Passage:
        def initials(first_name: re.Match) -> str:
            if not (first_name[1] + first_name[2]).isupper():
                return first_name.group()
            letters = [self.phrase()[0].upper() for _ in range(self.random.choice([1, 1, 2]))]
            kept = self.random.choice([" ", first_name.group()])
            return kept + "".join(f"{letter}. " for letter in letters if letter.isalpha())

        return [_BEFORE_SURNAME.sub(initials, sentence) for sentence in self.shuffled()]

    def with_names(self) -> Passage:
        """Common words with capitals, as in the names of firms and films, start no sentence."""
        passage = []
        for sentence in self._paragraph():
            words = sentence.split(" ")
            start = self.random.randrange(len(words))
            for index in range(start, min(start + self.random.randint(1, 3), len(words))):
                if words[index].islower() and words[index] not in self.stop_words:
                    words[index] = words[index].capitalize()
            passage.append(" ".join(words))
        return passage

    def with_labels(self) -> Passage:
        """Sentences that open with a label and a colon, as in notes, abstracts and scripts."""
        return [f"{self.phrase().capitalize()}: {sentence}" for sentence in self.shuffled()]

    def with_markup(self) -> Passage:
        """Wrapped Markdown, in which many a line starts with a link, code or emphasis."""

        def marked(word: re.Match) -> str:
            is_marked = self.random.random() < 0.5
            return self.random.choice(INLINE).format(word[0]) if is_marked else word[0]

        text = "¦".join(self._wrap(self._paragraph(), self._width()))
        return re.sub(r"(?<=[\n¦])[^\W\d]+(?: [^\W\d]+)?(?= )", marked, text).split("¦")

    def with_code_names(self) -> Passage:
        """Dots inside names, as in torch.Tensor, beside stops that lack their space."""
        passage = []
        for sentence in self._paragraph():
            words = sentence.split(" ")
            name = self.phrase().split()[0].capitalize()
            module = self.random.choice([*MODULES, self.phrase().split()[0].lower()])
            if len(words) > 4 and self.random.random() < 0.6:
                places = [
                    i for i, word in enumerate(words) if word in ("a", "the", "to", "of", "in")
                ]
                words.insert(self.random.choice(places or [1]) + 1, f"{module}.{name}")
            passage.append(" ".join(words))
        if self.random.random() < 0.5:
            passage = [
                re.sub(r"(?<=[a-z]{2})\. +$", self.random.choice(".?!"), s)
                for s in self._paragraph()
            ]
        return passage

    def dialogue(self) -> Passage:
        """Speech after dashes, where a dash also leads back to the narrator."""
        random, passage = self.random, []
        dash, gap = random.choice(["— ", "— ", "—", "– ", "- "]), random.choice(["\n", " ", " "])
        for sentence in self.shuffled():
            speech = sentence.strip().strip('"“”„«»')
            if not (speech[:1].isupper() and _PLAIN_STOP.search(speech)):
                passage.append(sentence)
                continue
            speech = dash + random.choice([speech[:-1], self.phrase().capitalize()])
            narrator = f" {random.choice([dash, dash, ''])}{self.phrase().lower()}."
            endings = [".", "?", "!", f"?{narrator}", f"!{narrator}", f"...{narrator}"]
            passage.append(speech + random.choice(endings) + gap)
        return passage

    def decorated(self) -> Passage:
        passage = []
        for sentence in self.random.choice(self.runs):
            if self.random.random() < 0.6 and _PLAIN_STOP.search(sentence):
                passage.append(self._decorate(sentence))
            else:
                passage.append(sentence + self.space)
        return passage

    def document(self) -> Passage:
        random = self.random
        width = self._width() if random.random() < 0.35 else None
        passage: Passage = []
        for _ in range(random.randint(1, 2)):
            blocks = [self._heading()] if random.random() < 0.65 else []
            for _ in range(random.randint(1, 2)):
                blocks.append(random.choice([self._paragraph, self._paragraph, self._list])())
            for block in blocks:
                block[-1] = block[-1].rstrip() + random.choice(["\n", "\n\n"])
                passage += self._wrap(block, width) if width else block
        return passage

    def _paragraph(self, sentences: int = 4) -> Passage:
        space = self.space * self.random.choice([1, 1, 1, 1, 2])
        return [sentence + space for sentence in self.random.choice(self.runs)[:sentences]]

    def phrase(self) -> str:
        """A few words that could stand alone: they start and end with a content word."""
        while True:
            sentence = self.random.choice(self.random.choice(self.runs))
            words = sentence.split() if self.space else list(sentence)
            start = self.random.randrange(len(words))
            words = words[start : start + self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 5, 7])]
            words[-1] = words[-1].rstrip(".,")
            is_plain = all(
                word and not re.search(r"[!-/:-@[-`{-~«»‐-‧。，]", word) for word in words
            )
            if is_plain and not {words[0].lower(), words[-1].lower()} & set(self.stop_words):
                return self.space.join(words)

    def _heading(self) -> Passage:
        phrase = self.phrase()
        sentence_case = phrase[0].upper() + phrase[1:]
        text = self.random.choice([sentence_case, sentence_case, phrase.title(), phrase.upper()])
        return [self.random.choice(HEADINGS).format(text)]

    def _list(self) -> Passage:
        random = self.random
        marker = random.choice(random.choice([BULLETS, NUMBERINGS]))
        style = random.choice(["phrases", "capitalised", "sentences", "sentences", "unstopped"])
        is_inline = style == "sentences" and "{" in marker and random.random() < 0.3
        passage = []
        if random.random() < 0.5 and not is_inline:
            passage.append(self._paragraph(1)[0].rstrip(" .。") + ":\n")
        for index in range(random.randint(2, 4)):
            if style in ("phrases", "capitalised"):
                phrase = self.phrase()
                item = [phrase if style == "phrases" else phrase[0].upper() + phrase[1:]]
            else:
                item = self._paragraph(random.choice([1, 1, 1, 2]))
            letter, roman = "abcdef"[index], ROMAN[index]
            label = marker.format(n=index + 1, a=letter, A=letter.upper(), i=roman, I=roman.upper())
            item[0] = label + item[0]
            item[-1] = item[-1].rstrip(" ." if style == "unstopped" else " ")
            item[-1] += " " if is_inline else "\n"
            passage += item
        return passage

    def _width(self) -> int:
        return self.random.choice([24, 28, 32, 36, 40, 45, 50, 60, 65, 72, 80, 80, 100])

    def _wrap(self, passage: Passage, width: int) -> Passage:
        """Break lines at spaces. Proportional type and people leave a ragged margin."""
        slack = self.random.choice([0, 0, 0.1, 0.4])
        line_break = self.random.choice(["\n", "\n", "\r\n", " \n", "\n  "])
        pieces = [re.findall(r"\S+\s*|\s+", sentence) for sentence in passage]
        column, margin, previous = 0, width, None
        for words in pieces:
            for index, word in enumerate(words):
                if previous and column and column + len(word.rstrip()) > margin:
                    earlier, place = previous
                    earlier[place] = earlier[place].rstrip() + line_break
                    column, margin = 0, width * (1 - slack * self.random.random())
                column = 0 if "\n" in word else column + len(word)
                previous = words, index
        return ["".join(words) for words in pieces]

    def _decorate(self, sentence: str) -> str:
        """A sentence that ends in a word and a dot, with another ending and its whitespace."""
        random, bare = self.random, sentence[:-1]
        number, emoji = random.randint(1, 60), random.choice(EMOJI)
        citation = random.choice([f"[{number}]", f"[{number}, {number + 2}]", f"[{number}][7]"])
        quotes = QUOTES if self.lang == "en" else QUOTES + FOREIGN_QUOTES * 2
        endings = [
            f"{sentence}{citation} ",
            f"{sentence} {citation} ",
            f"{sentence}{random.choice([str(number), '¹', '²³', f'{number},{number + 1}'])} ",
            f"{bare}{random.choice('.!?')} {emoji * random.choice([1, 1, 2])} ",
            f"{bare} {emoji} ",
            f"{bare} {random.choice(['in Fig.', 'on p.', 'in No.', 'at'])} {number}. ",
            f"{bare} {number}{random.choice(['', '', '-2', '–1', 'm', '0m', 'km', 'p', 'bn'])}. ",
            f"{bare}{random.choice(['!', '?', '!!', '!!!', '?!', '??', '!?', '...', '…'])} ",
            random.choice(quotes).format(sentence) + " ",
            random.choice(quotes).format(bare + random.choice(".!?")) + " ",
            sentence,
            f"{bare} {random.choice(['! ! !', '? ? ?', '! !', '? !', '.', '?', '!'])} ",
            sentence + random.choice(["\n", "\u00a0", "\t", "   "]),
            sentence.replace(" ", random.choice(["  ", "\u00a0", " \u00a0"]), 3) + " ",
        ]
        if self.lang != "en":
            endings += [
                bare + random.choice(["। ", " । ", "۔ ", "։ ", "። ", "؟ ", " ? ", " ! "])
            ] * 3
        return random.choice(endings)
