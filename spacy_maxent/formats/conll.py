"""One token a line: CoNLL-U treebanks, and IOB files of named entities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH

from .decoding import check_size, split_lines
from .records import Options, Record, Source, fault
from .running_text import Sentence, join_sentences, word_offsets

_PARAGRAPH_MARK = re.compile(r"#\s*new(par|doc)(\b|_id)|-DOCSTART-")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")
_TOKEN_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_SPACE_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[stnr])")
_SPACES = {"\\s": " ", "\\t": "\t", "\\n": "\n", "\\r": "\r"}
_ENTITY_TAG = re.compile(r"O|[BIESLU]-\S+|[BI]")
# In an IOB file "#" can be a word, and then a tag follows it.
_IOB_WORD = re.compile(r"[^=\t]*\t|#\S*( +[^\s=]+){0,2} +(O|[BIESLU]-\S+)\s*$")


@dataclass
class _Block:
    """The lines of one sentence."""

    rows: list[tuple[int, str]] = field(default_factory=list)  # line number and content
    text: str = ""
    opens_paragraph: bool = False


def read_conllu(source: Source, options: Options) -> Iterator[Record]:
    blocks = _blocks(source, options)
    return join_sentences((_treebank_sentence(block, source.path) for block in blocks), options)


def read_iob(source: Source, options: Options) -> Iterator[Record]:
    blocks = _blocks(source, options)
    return join_sentences((_entity_sentence(block, source.path) for block in blocks), options)


def _blocks(source: Source, options: Options) -> Iterator[_Block]:
    block, size = _Block(), 0
    for number, line in enumerate(split_lines(source.path, options.encoding), 1):
        line = line.removeprefix("\ufeff")
        if not line.strip():
            if block.rows:
                yield block
                block, size = _Block(), 0
        elif _PARAGRAPH_MARK.match(line):
            block.opens_paragraph = True
        elif match := _TEXT_COMMENT.match(line):
            block.text = match[1].strip()
        elif line[0] != "#" or (source.format == "iob" and _IOB_WORD.match(line)):
            block.rows.append((number, line.strip(" \n")))
            size += len(line) + 100  # with what Python spends on each row
            check_size(size, source.path, block.rows[0][0])
    if block.rows:
        yield block


def _treebank_sentence(block: _Block, path: str) -> Sentence:
    # Each token as written, with the whitespace after it and the cells of its syntactic words.
    tokens: list[tuple[str, str | None, list[list[str]]]] = []
    count = covered = 0
    for number, row in block.rows:
        cells = row.split("\t")
        identifier = _TOKEN_ID.fullmatch(cells[0])
        if len(cells) < 10 or any(cells[10:]) or not identifier or not cells[1].strip():
            message = "expected CoNLL-U's 10 columns between tabs, first a number and a word."
            raise fault(path, number, message)
        if identifier[2] == ".":  # an empty node, which is not in the text
            continue
        if int(identifier[1]) != count + 1:
            message = f"expected word {count + 1}. Put an empty line between sentences."
            raise fault(path, number, message)
        if cells[3] != "_" and cells[3] not in PARTS_OF_SPEECH:
            message = f"{cells[3]!r:.40} is not a universal part of speech. Move it to column 5."
            raise fault(path, number, message)
        if count >= covered:
            tokens.append((cells[1].strip(), _space_after(cells[9]), []))
        if identifier[2]:
            covered = int(identifier[3])
        else:
            count += 1
            tokens[-1][2].append(cells)
    if not tokens or count < covered or not tokens[-1][2]:
        raise fault(path, block.rows[-1][0], "the sentence lacks words. Is the file cut short?")

    words, tags, pos = [], [], []
    for form, _, parts in tokens:
        if len(parts) > 1 and "".join(cells[1] for cells in parts) == form:
            pieces = [(cells[1].strip(), [cells]) for cells in parts]
        else:  # German "zum" is "zu dem", which cannot be cut out of the text
            pieces = [(form, parts)]
        for word, rows in pieces:
            words.append(word)
            tags.append("_".join(cells[4] for cells in rows if cells[4] != "_"))
            pos.append(rows[0][3].strip("_"))
    text = block.text
    if word_offsets(text, words) is None:
        text = "".join(form + (" " if space is None else space) for form, space, _ in tokens)
    record = Record(text.strip(), path, block.rows[0][0], words=words, tags=tags, pos=pos)
    return Sentence(record, tokens[-1][1], block.opens_paragraph)


def _space_after(misc: str) -> str | None:
    if "Space" not in misc:
        return None
    values = dict(item.partition("=")[::2] for item in misc.split("|"))
    if "SpacesAfter" in values:
        unescaped = _SPACE_ESCAPE.sub(
            lambda match: _SPACES.get(match[0]) or chr(int(match[0][2:], 16)), values["SpacesAfter"]
        )
        return "".join(filter(str.isspace, unescaped))
    return "" if values.get("SpaceAfter") == "No" else None


def _entity_sentence(block: _Block, path: str) -> Sentence:
    rows = [re.split(r" *\t *" if "\t" in row else " +", row) for _, row in block.rows]
    numbered = all(len(cells) > 2 and cells[0] == str(n) for n, cells in enumerate(rows, 1))
    if numbered and (len(rows) > 1 or not _is_tagged_number(rows[0], block.text)):
        rows = [cells[1:] for cells in rows]
    words, tags = [], []
    for (number, _), cells in zip(block.rows, rows, strict=True):
        # The last tag, since CoNLL-2003 has a column of phrase chunks before its entities.
        tag = next(filter(_ENTITY_TAG.fullmatch, reversed(cells[1:])), None)
        if tag is None or not cells[0].strip():
            raise fault(path, number, "expected a word and then a tag such as O, B-PER or I-PER.")
        words.append(cells[0].strip())
        tags.append(tag)
    spaced = word_offsets(block.text, words)
    text = block.text if spaced else " ".join(words)
    entities: list[tuple[int, int, str]] = []
    open_kind = None
    for word, tag, start in zip(
        words, tags, spaced or word_offsets(text, words) or [], strict=True
    ):
        kind = tag[2:] or "ENTITY"
        if tag != "O":
            continues = tag[0] in "IEL" and kind == open_kind
            entities.append((entities.pop()[0] if continues else start, start + len(word), kind))
        open_kind = kind if tag[0] in "BI" else None
    record = Record(text, path, block.rows[0][0], words=words, entities=entities)
    return Sentence(record, None if spaced else " ", block.opens_paragraph)


def _is_tagged_number(cells: list[str], text: str) -> bool:
    """Whether a sentence of one row, such as "1 CD I-NP O", is the word "1" itself."""
    return text == "1" != cells[1] if text else cells[1] in ("CD", "NUM", "LS")
