"""What a line break is, for every component."""

import re

LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")


def count_line_breaks(text: str) -> int:
    return len(LINE_BREAK.findall(text))
