"""English sentences that end in an abbreviation, and others that go on after the same one.

Business news is full of both, and the annotated corpora have few. The phrases are model-written.
"""

import re
from collections.abc import Iterator
from itertools import chain

from .layouts import Layouts
from .passages import Passage

_SUFFIXES = [
    "Inc.",
    "Inc.",
    "Corp.",
    "Corp.",
    "Co.",
    "Co.",
    "Ltd.",
    "Bros.",
    "Cos.",
    "S.A.",
    "N.V.",
    "L.P.",
    "Jr.",
]
_PLACES = ["U.S.", "U.S.", "U.S.", "U.S.", "U.K.", "U.N.", "E.U."]
_STATES = [
    "N.Y.",
    "N.J.",
    "Calif.",
    "Mass.",
    "Conn.",
    "Fla.",
    "Ill.",
    "Pa.",
    "Va.",
    "Mich.",
    "Colo.",
    "N.C.",
    "D.C.",
]
_AFTER_PLACE = """
Treasury; Senate; Congress; Supreme Court; District Court; District Judge; Attorney; Army; Navy;
Air Force; Embassy; President; Government; Department of Labor; Federal Reserve;
Secretary of State; Trade Representative; Bankruptcy Court; Court of Appeals; Postal Service;
Chamber of Commerce; Open; Securities and Exchange Commission; Food and Drug Administration;
Security Council; House; Census Bureau; Justice Department; Commerce Department; Constitution;
Coast Guard; Ambassador; Prime Minister; Midwest; National Guard; General Assembly;
Energy Department; Sen. Marlow; Rep. Tarrant; Marines; State Department
"""
_AFTER_FIRM = """
Chairman; Chief Executive; President; CEO; Vice President; Class A; Chief Financial Officer;
(NYSE: QRT); (the "Company"); Monday; Tuesday; Wednesday; Thursday; Friday
"""
_AFTER_TIME = """
Monday; Tuesday; Wednesday; Thursday; Friday; Saturday; Sunday; EST; EDT; GMT; ET; PT; CDT; BST;
PST; Eastern time; Pacific time; New York time; London time; Oct. 12; March 3; June 30; (1400 GMT)
"""
_TITLES = """
Vice President; Prime Minister; Chief Executive; Foreign Secretary; Attorney General;
Chief Financial Officer; Police Chief; Justice; Professor; Senator; Mayor; Coach; Chairman; Judge;
Federal Reserve Chairman; Deputy Chief Constable; Managing Director; Lt Gen; Dr; Mr; Sir; Analyst
"""
_PLAIN_END = re.compile(r"[a-z]{3}\.\s*$")


def abbreviated_endings(layouts: Layouts, count: int) -> Iterator[Passage]:
    """So many passages of sentences drawn from `layouts`, some with an abbreviation put in."""
    for _ in range(count):
        yield [
            _abbreviated(layouts, sentence) if _PLAIN_END.search(sentence) else sentence
            for sentence in layouts.shuffled()
        ]


def titled_names(layouts: Layouts, count: int) -> Iterator[Passage]:
    """Passages with runs of capitals that are a person or a firm, and no heading."""
    random = layouts.random
    names = re.findall(
        r"(?<=[a-z,] )(?:The )?[A-Z][a-z]+ [A-Z][a-z]+", " ".join(chain(*layouts.runs))
    )
    for _ in range(count):
        passage = layouts.shuffled()
        for index, sentence in enumerate(passage):
            title = random.choice(_TITLES.split(";")).strip()
            name, words = f"{title} {random.choice(names)}", sentence.split(" ")
            if words[0] in ("He", "She", "It", "I", "We", "They"):
                words[0] = name
            elif len(words) > 6 and random.random() < 0.4:
                words.insert(random.randrange(2, len(words) - 2), name)
            passage[index] = " ".join(words)
        yield passage


def _abbreviated(layouts: Layouts, sentence: str) -> str:
    choice = layouts.random.choice
    name = layouts.phrase().split()[-1].capitalize()
    time = f"{choice(['at', 'by', 'until', 'before'])} {choice(['9', '4', '11', '10:30', '2:15'])}"
    phrase, followers = choice(
        [
            (
                f"{choice(['of', 'by', 'at', 'with', 'from'])} {name} {choice(_SUFFIXES)}",
                _AFTER_FIRM,
            ),
            (f"{choice(['in', 'in', 'to', 'outside', 'of'])} the {choice(_PLACES)}", _AFTER_PLACE),
            (f"{time} {choice(['a.m.', 'p.m.'])}", _AFTER_TIME),
            (f"in {name}, {choice(_STATES)}", ""),
        ]
    )
    bare, words = sentence.rstrip()[:-1], sentence.split(" ")
    if not followers or len(words) < 6 or layouts.random.random() < 0.55:
        return choice([f"{bare} {phrase} "] * 6 + [f'"{bare} {phrase}" '])
    if layouts.random.random() < 0.1:
        phrase, followers = (
            choice(["at St.", "of St.", "St."]),
            "Louis; Paul; Mary's; John's; Petersburg",
        )
    follower = choice([item.strip() for item in followers.split(";")])
    if followers == _AFTER_PLACE:
        phrase = choice([phrase, f"a {choice(_PLACES)}", choice(_PLACES)])
    words.insert(layouts.random.randrange(1, len(words) - 2), f"{phrase} {follower}")
    return " ".join(words)
