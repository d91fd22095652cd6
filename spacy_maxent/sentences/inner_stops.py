"""Stops that a tokenizer has left inside a token, as in `end?The` or a Chinese paragraph."""

import re

from .kinds import FULL_STOPS

_CLOSERS = r"[\"'”’»)\]」』）】》]"
_INVISIBLE = r"[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
_CJK = r"[\u3040-\u30ff\u3400-\u9fff]"
# The start of a word that is capitalised, or in a script with no capitals.
_OPENING = r"[\"“«(¿¡]?(?:[A-ZÀ-ÞĀ-ŽΑ-ΩЀ-Я](?:[^\W\d_A-Z]|['’]|$)|[\u0590-\u1fff\u3040-\ud7af])"
_STOP = re.compile(
    rf"""
    ( [{re.escape(FULL_STOPS)}！？؟፧]+ | ፡፡ | (?<=[\u0900-\u0a7f])\|+ | (?<=[Ա-և]):(?=[Ա-Ֆ])
    | [.!?…]{{1,9}} (?= {_CLOSERS}{{0,3}} (?: {_INVISIBLE} | <[/a-z] | [†‡] | \[[\^a-z] ))
    | (?<=\w) [!?]{{1,9}} (?= {_CLOSERS}{{0,3}} {_OPENING} )
    | (?<={_CJK}) [.．!?]{{1,9}} (?! [a-z\d.] )
    | (?<= \d\d | .[%)\]] ) \. (?= [A-ZА-Я][a-zа-я] )
    )
    ( {_CLOSERS}{{0,3}} ) ( {_INVISIBLE}* )
    """,
    re.VERBOSE,
)
_ASCII_STOP = re.compile(r"[.!?][^a-z\d]")  # a quick test, which most tokens fail
_ADDRESS = re.compile(r"://|^www\.|\w@\w|\?\w{1,40}=", re.ASCII)
# Under the tokenizers of other languages, these stay inside a token too.
_CJK_MARKS = re.compile("[，；：“”「」『』]")


def inner_cuts(text: str) -> list[int]:
    """Where to cut a token so that each of its stops, closing quotes and invisible marks is one."""
    cuts: set[int] = set()
    if text.isascii() and (not _ASCII_STOP.search(text) or _ADDRESS.search(text)):
        return []
    for stop in _STOP.finditer(text):
        cuts.update((stop.start(), *range(stop.end(1), stop.end(2) + 1), stop.end()))
    if re.search(_CJK, text):
        cuts.update(edge for mark in _CJK_MARKS.finditer(text) for edge in mark.span())
    return sorted(cuts - {0, len(text)})
