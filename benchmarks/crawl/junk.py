"""Kinds of junk. Each function makes one text of about `words` words from a seeded source."""

import base64
import codecs
import json
import random
import string
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path

from . import prose

_MENU = (
    "Home, About us, Contact, News, Sport, Weather, Log in, Sign up, Shop, My account, Help, "
    "Search, Careers, Privacy, Terms, Sitemap, Blog, FAQ, Next page, Back to top, Our services, "
    "Gallery, Events, Press, Basket, Share on Facebook, Read more, Latest offers, Gift cards"
)
_SALES = "buy cheap best online free discount deals sale top casino bonus loans price review"
_LATIN = (
    "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut "
    "labore et dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris "
    "nisi aliquip ex ea commodo consequat duis aute irure in reprehenderit voluptate velit esse"
)


class Maker(random.Random):
    """Random choices of real words and passages from one half of the sources."""

    def __init__(self, kind: str, split: str) -> None:
        super().__init__(f"{kind} {split}")
        self.split = split

    def passage(self, words: int, sources: tuple[str, ...] = prose.SOURCES) -> str:
        return prose.passage(
            self.choice(prose.documents(self.choice(sources), self.split)), words, self
        )

    def keyword(self) -> str:
        return self.choice(_keywords(self.split))

    def menu_item(self) -> str:
        if self.random() < 0.6:
            return self.choice(_MENU.split(", "))
        return " ".join(self.keyword() for _ in range(self.randint(1, 2))).title()

    def fill(self, words: int, piece: Callable[[], str], separator: str = "\n") -> str:
        pieces, size = [], 0
        while size < words * prose.CHARACTERS_PER_WORD or len(pieces) < 3:
            pieces.append(piece())
            size += len(pieces[-1]) + len(separator)
        return separator.join(pieces)


@cache
def _keywords(split: str) -> list[str]:
    words = " ".join(prose.documents("news", split)[:100]).split()
    return [word.lower() for word in words if len(word) > 4 and word.isalpha()]


@cache
def _code_lines(split: str) -> list[str]:
    """Python's own modules, less their comments and docstrings, which are prose."""
    files = prose.half(sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")), split)
    code = "".join("".join(file.read_text("utf8").split('"""')[::2]) for file in files[:40])
    return [line for line in code.splitlines() if not line.lstrip().startswith("#")]


def repeated_sentence(make: Maker, words: int) -> str:
    sentence = make.passage(2)
    return make.fill(words, lambda: sentence, make.choice([" ", " ", "\n"]))


def filled_template(make: Maker, words: int) -> str:
    first, second = (" ".join(make.passage(12).split()[:8]) for _ in range(2))
    return make.fill(
        words, lambda: f"{first} {make.keyword().title()} {second} {make.randint(1, 999)}.", " "
    )


def hex_dump(make: Maker, words: int) -> str:
    group = make.choice([1, 2, 4, 16])
    return make.fill(words, lambda: make.randbytes(16).hex(" ", group), make.choice(" \n"))


def base64_data(make: Maker, words: int) -> str:
    encode = make.choice([base64.b64encode, base64.encodebytes])
    return encode(make.randbytes(words * 5)).decode()


def menu(make: Maker, words: int) -> str:
    return make.fill(words, make.menu_item, make.choice(["\n", "\n\n", " | ", " ", " » ", "\n- "]))


def keyword_spam(make: Maker, words: int) -> str:
    topic = [make.keyword() for _ in range(make.choice([5, 20, 200]))] + _SALES.split()
    return make.fill(words, lambda: " ".join(make.choices(topic, k=3)), make.choice([" ", ", "]))


def search_phrases(make: Maker, words: int) -> str:
    """Keyword spam with some grammar, as in "best price for garden chairs in london"."""
    topic = f"{make.keyword()} {make.keyword()}"

    def phrase() -> str:
        lead = make.choice(["", "the", "how to", "where to", "what is the"])
        link = make.choice(["for", "in", "of", "with", "near"])
        return f"{lead} {make.choice(_SALES.split())} {topic} {link} {make.keyword()}".strip()

    return make.fill(words, phrase, make.choice([" ", ", ", ". "]))


def shuffled_words(make: Maker, words: int) -> str:
    found = make.passage(words).split()
    return " ".join(make.sample(found, len(found)))


def reversed_words(make: Maker, words: int) -> str:
    return " ".join(reversed(make.passage(words).split()))


def python_code(make: Maker, words: int) -> str:
    lines = _code_lines(make.split)
    following = iter(lines[make.randrange(len(lines) - 1000) :][:1000])
    return make.fill(words, lambda: next(following))


def scripts_and_styles(make: Maker, words: int) -> str:
    def statement() -> str:
        a, b, n = make.keyword(), make.keyword(), make.randint(0, 99)
        return make.choice([
            f"var {a} = document.getElementById('{b}');",
            f"function {a}(e){{return e.{b}||{n}}}",
            f"if ({a} > {n}) {{ {b}.push(this); }}",
            f".{a}-{b} {{ margin: {n}px; color: #{make.randbytes(3).hex()}; }}",
        ])  # fmt: skip

    return make.fill(words, statement, make.choice(["", " ", "\n"]))


def markup(make: Maker, words: int) -> str:
    def element() -> str:
        return (
            f'<li class="{make.keyword()}"><a href="/{make.keyword()}">{make.menu_item()}</a></li>'
        )

    def record() -> str:
        return json.dumps({"id": make.randint(1, 9999), make.keyword(): make.menu_item()})

    return make.fill(words, make.choice([element, record]))


def logs(make: Maker, words: int) -> str:
    def line() -> str:
        time = f"2021-03-{make.randint(10, 28)} {make.randint(10, 23)}:{make.randint(10, 59)}:07"
        return make.choice([
            f"{time} INFO Connection to the {make.keyword()} server was closed by the client",
            f"{time} ERROR Could not open /var/{make.keyword()}: no such file or directory",
            f'10.0.{make.randint(0, 255)}.4 - - [{time}] "GET /{make.keyword()} HTTP/1.1" 200 512',
        ])  # fmt: skip

    return make.fill(words, line)


def tables(make: Maker, words: int) -> str:
    gap = make.choice(["\t", ",", " ", " | "])
    return make.fill(
        words,
        lambda: gap.join([make.keyword(), *(f"{make.uniform(0, 999):.1f}" for _ in range(4))]),
    )


def listings(make: Maker, words: int) -> str:
    def product() -> str:
        name = " ".join(make.keyword() for _ in range(3)).title()
        return f"{name} ${make.uniform(1, 99):.2f} {make.choice(['Add to cart', 'In stock', ''])}"

    return make.fill(words, product, make.choice(" \n"))


def links(make: Maker, words: int) -> str:
    return make.fill(words, lambda: f"https://{make.keyword()}.example/{make.keyword()}.html")


def random_letters(make: Maker, words: int) -> str:
    def word() -> str:
        return "".join(make.choices(string.ascii_lowercase, k=make.randint(2, 9)))

    return make.fill(words, word, " ") + "."


def lorem_ipsum(make: Maker, words: int) -> str:
    return make.fill(
        words, lambda: " ".join(make.choices(_LATIN.split(), k=9)).capitalize() + ".", " "
    )


def garbled(make: Maker, words: int) -> str:
    text = make.passage(words)
    return make.choice([
        codecs.encode(text, "rot13"),
        " ".join(text),
        text.replace(" ", ""),
        "".join(make.choice("il1~cnrm ") if make.random() < 0.3 else c for c in text),
        make.passage(words, ("ru", "el", "zh")).encode().decode("latin-1"),
    ])  # fmt: skip


def related_languages(make: Maker, words: int) -> str:
    return make.passage(words, ("af", "da", "de", "es", "fr", "it", "nl", "pt", "ro", "sv"))


def distant_languages(make: Maker, words: int) -> str:
    return make.passage(words, ("ar", "fi", "hi", "id", "ja", "ko", "ru", "th", "tr", "vi", "zh"))


KINDS = {
    function.__name__.replace("_", " "): function
    for function in (
        repeated_sentence, filled_template, hex_dump, base64_data, menu, keyword_spam,
        search_phrases, shuffled_words, reversed_words, python_code, scripts_and_styles, markup,
        logs, tables, listings, links, random_letters, lorem_ipsum, garbled,
        related_languages, distant_languages,
    )
}  # fmt: skip


def texts(kind: str, split: str, count: int) -> list[str]:
    """Texts of one kind, at the same lengths as the good passages."""
    make = Maker(kind, split)
    return [KINDS[kind](make, prose.LENGTHS[i % len(prose.LENGTHS)]) for i in range(count)]


def framed(text: str, make: Maker) -> tuple[str, list[str]]:
    """A good text as a page with junk lines above and below it, and those lines."""

    def block() -> list[str]:
        return make.choice([
            [make.menu_item() for _ in range(make.randint(3, 8))],
            [make.choice([" | ", " » ", " - "]).join(make.menu_item() for _ in range(4))],
            [f"© {make.randint(1999, 2024)} {make.keyword().title()} Ltd."],
            [scripts_and_styles(make, 15).replace("\n", " ")],
            [base64.b64encode(make.randbytes(90)).decode()],
        ])  # fmt: skip

    above, below = block() + block(), block()
    return "\n".join([*above, "", text, "", *below]), above + below
