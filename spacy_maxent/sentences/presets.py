"""The named template sets of the sentencizer. Offset 0 is the token after the gap."""

_MARKS = [
    "gap[0]",
    "stop & gap[0]",
    "stop & gap[0] & initial[0]",
    "kind[-1] & gap[0] & kind[0]",
    "stop & gap[0] & kind[0] & gap[1]",
    "stop & kind[-1] & gap[0] & kind[next_word]",
    "kind[-2] & gap[-1] & kind[-1] & gap[0]",
    "kind[-2] & kind[-1] & gap[0] & kind[0]",
    "kind[-3] & kind[-2] & kind[-1] & stop",
    "kind[-1] & gap[0] & kind[0] & kind[1]",
    "gap[0] & kind[0] & kind[1] & kind[2]",
    "stop & inside & kind[-1] & kind[0]",
]
_WORDS = [
    "word[-1] & gap[0]",
    "word[last_word] & stop",
    "word[last_word] & stop & kind[0]",
    "word[next_word] & kind[0]",
    "word[-1] & word[0]",
    "word[0] & word[1] & kind[0]",
    "word[-2] & word[-1]",
    "word[-3] & kind[-2] & stop",
    "word[-2] & kind[-1] & kind[0]",
    "word[1] & kind[0] & kind[-1]",
    "word[2] & initial[0] & stop",
]
_CLASSES = [
    "abbreviation[last_word] & stop & kind[0]",
    "stop & initial[next_word] & case[next_word]",
    "abbreviation[last_word] & stop & case[next_word] & kind[next_word]",
    "listed[last_word] & stop & starts[next_word] & kind[next_word]",
    "listed[last_word] & stop & kind[last_word] & size[last_word]",
    "abbreviation[next_word] & kind[1] & listed[last_word] & stop",
    "kind[last_word] & stop & case[next_word] & kind[next_word]",
    "kind[last_word] & stop & starts[next_word] & kind[next_word]",
    "ends[last_word] & stop & starts[0] & kind[0]",
    "case[-1] & kind[-1] & case[0] & kind[0]",
    "case[0] & kind[0] & case[1] & kind[1]",
    "word[0] & case[1] & kind[1]",
    "case[-2] & kind[-2] & kind[-1] & kind[0]",
]
_SURROUNDINGS = [
    "since & stop & kind[last_word] & kind[0]",
    "since & until & stop & initial[0]",
    "since & line_tokens & stop & initial[0]",
    "word[first] & since & stop",
    "word[0] & initial[0] & next_stop & stop",
    "until & next_stop & stop & kind[0]",
    "gap[-2] & kind[-2] & kind[-1] & gap[0]",
    "kind[line_start] & line_tokens & stop & gap[0]",
]
_LINES = [
    "line_fit & stop & kind[0]",
    "line_fit & line_width & line_after & stop",
    "line_case & line_tokens & line_after & kind[0]",
    "line_fit & starts[0] & kind[0] & stop",
    "line_fit & ends[-1] & kind[-1] & kind[0]",
    "line_after & kind[line_start] & kind[0] & kind[1]",
    "line_width & case[0] & kind[0] & stop",
]

_CASING = [
    "casing & stop & gap[0] & initial[0]",
    "casing & stop & size[last_word] & kind[0]",
    "word[-3] & abbreviation[last_word] & kind[0]",
    "abbreviation[last_word] & stop & word[next_word]",
    "case_before & case_after & stop & kind[0]",
    "case_before & case_after & starts[0] & initial[0]",
    "case_before & case[0] & kind[0] & kind[1]",
    "case_before & word[0] & initial[0]",
]
# What the bundled model for other languages adds: scripts, and the ends of unspaced phrases.
SCRIPT_TEMPLATES = [
    "script[last_word] & stop & gap[0] & kind[0]",
    "script[last_word] & stop & size[last_word] & size[next_word]",
    "script[last_word] & word[-1] & kind[0]",
    "phrase_length[last_word] & phrase_length[next_word] & stop",
    "phrase_length[-2] & phrase_length[-1] & phrase_length[0] & phrase_length[1]",
    "tail3[-1] & head3[0]",
    "head3[-1] & stop",
    "head3[1] & phrase_length[0]",
    *(f"{edge}[last_word] & stop" for edge in ("tail2", "tail3", "tail4", "tail6")),
    *(f"{edge}[0] & stop" for edge in ("head2", "head3", "head4", "head6")),
]

PRESETS = {
    "default": [*_MARKS, *_WORDS, *_CLASSES, *_SURROUNDINGS, *_LINES, *_CASING],
    # Reynar and Ratnaparkhi's six. The part after the mark is the next token if it is attached.
    "classic": [
        "word[last_word]",
        "gap[0] & orth[0]",
        "orth[-3]",
        "orth[next_word]",
        "listed[last_word]",
        "listed[-3] & listed[next_word]",
    ],
}
