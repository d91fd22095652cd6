"""The rules that decide a gap in place of the model, and how each is explained."""

from enum import IntEnum

# Which rules, word classes and abbreviation lists a newly trained model gets. A model keeps its
# revision, and so its answers. Revision 1 has no rules but those of whitespace.
REVISION = 2


class Rule(IntEnum):
    """0 is no rule."""

    FIRST_TOKEN = 1
    WHITESPACE = 2
    LINE_BREAK = 3
    ABBREVIATION = 4
    ENCLOSED_STOP = 5
    DOTTED_NAME = 6
    CODE = 7
    TABLE_ROW = 8
    HEADING = 9
    RECORD = 10
    QUOTE = 11
    WRAP = 12
    LIST_ITEM = 13
    HTML_BLOCK = 14
    INLINE = 15
    MARKUP = 16
    FULL_STOP = 17


REASONS = {
    Rule.FIRST_TOKEN: "A text's first token starts a sentence.",
    Rule.WHITESPACE: "Whitespace never makes a sentence of its own, and trails the earlier one.",
    Rule.LINE_BREAK: "This line break ends a sentence under the `newlines` setting.",
    Rule.ABBREVIATION: "An abbreviation stays with the name or number that it leads into.",
    Rule.ENCLOSED_STOP: "A stop in quotes or brackets ends no sentence if lower case follows.",
    Rule.DOTTED_NAME: "This dot is part of a name in code.",
    Rule.CODE: "A fenced code block is one unit.",
    Rule.TABLE_ROW: "A table row is one unit.",
    Rule.HEADING: "A heading is one unit, with its number or underline.",
    Rule.RECORD: "A line with a field name or a time stamp is one unit.",
    Rule.QUOTE: "The depth of quoting changes here.",
    Rule.WRAP: "A line that is wrapped before a link or code goes on.",
    Rule.LIST_ITEM: "A list item starts at its marker.",
    Rule.HTML_BLOCK: "An HTML block starts at its tag.",
    Rule.INLINE: "A link or a code span is not cut.",
    Rule.FULL_STOP: "A capital follows a stop that no abbreviation uses.",
    Rule.MARKUP: "Tags, quote prefixes and footnote marks stay with their text.",
}
