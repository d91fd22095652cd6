"""One token a line: CoNLL-U treebanks, and IOB files of named entities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH

from .account import Account
from .decoding import check_decoded, split_lines, too_long
from .records import MAX_CHARACTERS, FormatError, Options, Record, Source, fault
from .running_text import Sentence, join_sentences, word_offsets

_PARAGRAPH_MARK = re.compile(r"#\s*new(par|doc)(\b|_id)|-DOCSTART-")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")
_TOKEN_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_SPACE_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[stnr])")
_SPACES = {"\\s": " ", "\\t": "\t", "\\n": "\n", "\\r": "\r"}
_ENTITY_TAG = re.compile(r"O|[BIESLU]-\S+|[BI]")
_CHUNK_TAG = re.compile(r"[BIES]-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")
# In an IOB file "#" can be a word or begin one, and then a tag follows it.
_IOB_WORD = re.compile(rf"#[^\s=]+\t|#\S*(\s+[^\s=]+){{0,3}}\s+({_ENTITY_TAG.pattern})(\t|\s*$)")


@dataclass
class _Block:
    """The lines of one sentence."""

    rows: list[tuple[int, str]] = field(default_factory=list)  # line number and content
    text: str = ""
    opens_paragraph: bool = False


def read_conll(source: Source, options: Options, account: Account) -> Iterator[Record]:
    parse = _entity_sentence if source.format == "iob" else _treebank_sentence

    def sentences() -> Iterator[Sentence]:
        for block in _blocks(source, options):
            try:
                for number, row in block.rows:
                    check_decoded(row, source.path, number)
                yield parse(block, source.path)
            except FormatError as error:
                account.cannot_read(error, 0, 0, "\n".join(row for _, row in block.rows))

    return join_sentences(sentences(), options)


def _blocks(source: Source, options: Options) -> Iterator[_Block]:
    block, size, is_iob = _Block(), 0, source.format == "iob"
    for number, line in enumerate(chain(split_lines(source.path, options.encoding), "\n"), 1):
        line = line.removeprefix("\ufeff")
        inline = _inline_rows(line) if is_iob and "|" in line else []
        block.rows += [(number, row) for row in inline]
        is_mark = bool(_PARAGRAPH_MARK.match(line))
        if inline or is_mark or not line.strip():
            if block.rows:
                yield block
                block, size = _Block(), 0
            block.opens_paragraph |= is_mark
        elif match := _TEXT_COMMENT.match(line):
            block.text = match[1].strip()
        elif line[0] != "#" or is_iob and (_IOB_WORD.match(line) or block.rows and "\t" in line):
            block.rows.append((number, line.strip(" \n")))
            size += len(line) + 100  # with what Python spends on each row
            if size > MAX_CHARACTERS:
                raise too_long(source.path, block.rows[0][0])


def _inline_rows(line: str) -> list[str]:
    """The words of a line in spaCy's own IOB, which is a sentence: "Ann|NNP|B-PER sings|VBZ|O"."""
    tokens = [token.rsplit("|", 2) for token in line.split()]
    is_inline = all(len(parts) > 1 and _ENTITY_TAG.fullmatch(parts[-1]) for parts in tokens)
    return [f"{parts[0] or '|'}\t{parts[-1]}" for parts in tokens] if is_inline else []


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
    # "# text" is one line, so whitespace such as a line break stands only in SpacesAfter.
    spaces = [" " if space is None else space for _, space, _ in tokens]
    if starts := word_offsets(block.text, [form for form, _, _ in tokens]):
        for i, ((form, space, _), end) in enumerate(zip(tokens, starts[1:], strict=False)):
            spaces[i] = space or block.text[starts[i] + len(form) : end]
    text = "".join(form + space for (form, _, _), space in zip(tokens, spaces, strict=True))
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
    words, tags = [cells[0].strip() for cells in rows], _entity_column(rows)
    for (number, _), word, tag in zip(block.rows, words, tags, strict=True):
        if not (word and _ENTITY_TAG.fullmatch(tag)):
            raise fault(path, number, "expected a word and then a tag such as O, B-PER or I-PER.")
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


def _entity_column(rows: list[list[str]]) -> tuple[str, ...]:
    """The first column of tags. Phrase chunks may stand before it, and nested entities after."""
    columns = list(zip_longest(*rows, fillvalue=""))[1:] or [("",) * len(rows)]
    tags = [c for c in columns if 2 * sum(map(bool, map(_ENTITY_TAG.fullmatch, c))) >= len(c)]
    tags = [c for c in tags if not any(map(_CHUNK_TAG.fullmatch, c))] or tags or columns
    if tags[0] is columns[0]:
        return tags[0]
    # After parts of speech, a column of nothing but O can be that of the chunks.
    return next((column for column in tags if set(column) != {"O"}), tags[0])


def _is_tagged_number(cells: list[str], text: str) -> bool:
    """Whether a sentence of one row, such as "1 CD I-NP O", is the word "1" itself."""
    return text == "1" != cells[1] if text else cells[1] in ("CD", "NUM", "LS")
