"""What a cut costs. Costs of one tier trade against each other, and never against a higher tier."""

# Paid for each chunk, which keeps chunks full.
CHUNK = 2.0

# Between sentences.
BEFORE_HEADING = -2.0
PER_LEVEL = 0.1  # of that heading
BLOCK = 0.0
LINE = 0.5
SENTENCE = 3.0
# What can be added to those.
DOUBT = 6.0  # times the probability that the sentence goes on
UNFINISHED = 1.0  # after a line with no stop, such as a title or the lead-in to a list
LOOSE_MARK = 4.0  # beside a mark between spaces, which could belong to either sentence
SHARED_WORDS = 4.0  # at most
REFERS_BACK = 2.0
ACROSS_LINES = 0.15  # the share of those two that counts at a line break
SLIVER = 1.0
LAST_SLIVER = 20.0
NO_ROOM_FOR_OVERLAP = 20.0

# Inside a sentence. Every cut below this cost leaves sentences whole. The costs after it fall
# towards it as the probability of a boundary rises to a half.
IN_SENTENCE = 100.0
STOP = 105.0  # after a stop that the sentencizer has not judged
WRAPPED_LINE = 106.0
CLAUSE = 108.0
WORD = 115.0

# Added inside a line of code or a row of a table. The sentencizer leaves dearer gaps alone.
IN_CODE_LINE = 200.0

# Inside a word that is too long.
AFTER_PUNCTUATION = 500.0
IN_WORD = 505.0
IN_CHARACTER = 2000.0  # before an accent, or within a joined emoji

AFTER_HEADING = 1e4
IN_HEADING = 3e4
IN_WHOLE_BLOCK = 1e6  # a code block or a table that fits
