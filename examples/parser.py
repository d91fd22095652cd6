"""A maximum-entropy-inspired parser, after Charniak (2000).

    python examples/parser.py train.txt test.txt

The files hold Penn-style trees, one a line, such as those of https://github.com/UCDenver-ccp/CRAFT.
A chart parser finds the best tree under the treebank's grammar, whose long rules are taken a child
at a time. The plain grammar scores an expansion by its relative frequency. The log-linear one uses

    odds(a phrase | x) * p(label | x) * p(parent | label, x) * p(expansion | label, parent, x)

Charniak's x is the head words. Here it is the words at the span's edges, which needs no search.
"""

import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import smart_open
import spacy
from scipy.special import log_softmax
from spacy.tokens import Doc

from spacy_maxent.loglinear import TRAINERS, MulticlassEvents, SparseDesign

MAX_WORDS = 40
L2 = 2.0
TRAINER = TRAINERS["lbfgs"](tolerance=0.02)
indexed = partial(np.unique, return_inverse=True)
PUNCTUATION = {",", ":", ".", "``", "''"}  # left out of the brackets, as by evalb


class Node(NamedTuple):
    """A phrase, or with no children a word's tag. "S+VP" is a chain of phrases with one span, and
    "@VP" is the rest of a VP after one of its children."""

    label: str
    start: int
    end: int
    children: tuple[Node, ...] = ()


type Sentence = tuple[list[str], list[str], Node]  # words, tags and tree


def read(path: Path) -> list[Sentence]:
    with smart_open.open(path, encoding="utf-8") as file:
        return [sentence for line in file if (sentence := read_tree(line))]


def read_tree(line: str) -> Sentence | None:
    """Without function tags and empty elements, and with at most two children in a node."""
    words, tags, stack = [], [], [("", [])]
    for tag, word, opening, _ in re.findall(r"\(([^\s()]+) ([^\s()]+)\)|(\([^\s()]*)|(\))", line):
        if opening:
            stack.append((re.split("[-=]", opening[1:])[0], []))
        elif not tag:
            label, children = stack.pop()
            stack[-1][1].extend([phrase(label, children)] if label and children else children)
        elif tag != "-NONE-":
            stack[-1][1].append(Node(tag, len(words), len(words) + 1))
            words.append(word)
            tags.append(tag)
    roots = stack[0][1]
    return (words, tags, roots[0]) if len(roots) == 1 and roots[0].children else None


def phrase(label: str, children: list[Node]) -> Node:
    first, *rest = children
    if first.children and not rest:
        return first._replace(label=f"{label}+{first.label}")
    if len(rest) > 1:
        rest = [phrase("@" + label.lstrip("@"), rest)]
    return Node(label, first.start, children[-1].end, (first, *rest))


def nodes(node: Node, parent: str = "", sibling: str = "") -> Iterator[tuple[Node, tuple]]:
    """Each phrase with its state: its label, its parent's, and for the rest of a phrase, the child
    before. The rest of a phrase has the parent of the whole."""
    if node.children:
        yield node, (node.label, parent, sibling)
        for child in node.children:
            yield from nodes(child, *child_state(node, parent, child)[1:])


def child_state(node: Node, parent: str, child: Node) -> tuple[str, str, str]:
    if child.label[0] == "@":
        return child.label, parent, node.children[0].label
    return child.label, node.label.split("+")[-1].lstrip("@") if child.children else "", ""


def hashed(strings) -> np.ndarray:
    return np.array([zlib.crc32(string.encode()) for string in strings], np.int64)


def span_features(words: list[str], tags: list[str], starts, ends) -> np.ndarray:
    """(spans, templates): the ids of the words and tags on both sides of each span's edges."""
    word, tag = (hashed(map(str.lower, ["", *column, ""])) for column in (words, tags))
    before, first, last, after = starts, starts + 1, ends, ends + 1
    size = np.digitize(ends - starts, [2, 3, 4, 5, 7, 10, 15, 25])
    # Which of these tags lie inside, as bits.
    marks = [[tag.startswith(mark) for tag in ["", *tags]] for mark in ("VB", "CC", ",", "IN")]
    counts = np.cumsum(marks, axis=1)
    inside = 2 ** np.arange(len(marks)) @ (counts[:, ends] > counts[:, starts])
    depth = np.cumsum([(tag == "-LRB-") - (tag == "-RRB-") for tag in ["", *tags]])
    templates = [
        *([column[at]] for column in (word, tag) for at in (before, first, last, after)),
        *([tag[before], tag[first]], [tag[last], tag[after]], [tag[before], tag[after]]),
        *([word[before], word[first]], [word[last], word[after]], [tag[first], tag[first + 1]]),
        *([tag[first], tag[last], size], [tag[before], tag[first], tag[last], tag[after]]),
        *([word[first], tag[last], tag[after]], [word[before], tag[first], tag[after]]),
        *([inside, tag[first], tag[after]], [inside, tag[before], tag[first]], [inside, size]),
        [depth[ends] - depth[starts]],
    ]
    ids = np.empty((len(templates), len(starts)), np.int64)
    for number, parts in enumerate(templates):
        ids[number] = number
        for part in parts:
            ids[number] = (ids[number] * 1_000_003 + part) % 2_147_483_647
    return ids.T


class Classifier:
    """A log-linear model of any answers, on the hashed features that it sees at least twice."""

    def __init__(self, table, answers: list) -> None:
        self.ids = {answer: number for number, answer in enumerate(dict.fromkeys(answers))}
        features, counts = np.unique(table, return_counts=True)
        self.known = np.append(-1, features[counts > 1])
        labels = [self.ids[answer] for answer in answers]
        design = self.design(*indexed(table))
        events = MulticlassEvents(design, labels, len(self.ids), pairs="filled")
        self.model = events.model(TRAINER.fit(events, l2=L2 / len(answers))[0])

    def design(self, features: np.ndarray, table: np.ndarray) -> SparseDesign:
        at = self.known.searchsorted(features, "right") - 1
        columns = np.where(self.known[at] == features, at, -1).astype(np.int32)
        return SparseDesign.from_table(columns[table], len(self.known))

    def scores(self, features: np.ndarray, table: np.ndarray) -> np.ndarray:
        """(answers, rows), where `table` (rows, templates) points into the sorted `features`."""
        return self.model.scores(self.design(features, table)).T


@numba.njit
def fill_chart(leaves, rules, by_left, scores, span_of):
    """The best score of each state over each span, with the rule and the split that give it.

    A rule is (left, right or -1, state). Those whose left child is s are by_left[s]:by_left[s + 1].
    """
    shape = len(leaves), len(leaves) + 1, len(by_left) - 1
    best, back = np.full(shape, -np.inf, np.float32), np.zeros((*shape, 2), np.int32)
    for start in range(len(leaves) - 1, -1, -1):
        best[start, start + 1, leaves[start]] = 0
        for end in range(start + 1, len(leaves) + 1):
            cell, own = best[start, end], scores[span_of[start, end]]
            for split in range(start + 1, max(end, start + 2)):
                for left in np.flatnonzero(best[start, split] > -np.inf):
                    for rule in range(by_left[left], by_left[left + 1]):
                        right, state = rules[rule, 1], rules[rule, 2]
                        if (right < 0) == (split == end):  # only a tag is an only child
                            score = best[start, split, left] + own[rule]
                            score += 0 if right < 0 else best[split, end, right]
                            if score > cell[state]:
                                cell[state] = score
                                back[start, end, state, 0], back[start, end, state, 1] = rule, split
    return best, back


class PlainParser:
    def __init__(self, sentences: list[Sentence]) -> None:
        self.ids, counts, roots = {}, Counter(), Counter()
        for _, _, tree in sentences:
            roots[self.id_of((tree.label, "", ""))] += 1
            for node, state in nodes(tree):
                below = [self.id_of(child_state(node, state[1], each)) for each in node.children]
                counts[*[*below, -1][:2], self.id_of(state)] += 1
        self.states, self.rules = list(self.ids), np.array(sorted(counts))
        self.by_left = self.rules[:, 0].searchsorted(np.arange(len(self.states) + 1))
        count, state = np.array([counts[rule] for rule in sorted(counts)]), self.rules[:, 2]
        self.log_frequencies = np.log(count / np.bincount(state, count)[state]).astype(np.float32)
        self.roots, self.root_scores = np.array(list(roots)), np.log(list(roots.values()))

    def id_of(self, state: tuple[str, str, str]) -> int:
        return self.ids.setdefault((state[0], "", state[2]), len(self.ids))  # no parent

    def scores(self, words, tags, starts, ends) -> np.ndarray:
        """(spans, rules)"""
        return np.tile(self.log_frequencies, (len(starts), 1))

    def __call__(self, words: list[str], tags: list[str]) -> Node:
        """`tags` must be from the treebank. With no tree in the grammar, the result is flat."""
        starts, ends = np.triu_indices(len(words) + 1, 1)
        span_of = np.zeros((len(words), len(words) + 1), np.int64)
        span_of[starts, ends] = np.arange(len(starts))
        leaves = np.array([self.ids[tag, "", ""] for tag in tags])
        scores = self.scores(words, tags, starts, ends)
        best, back = fill_chart(leaves, self.rules, self.by_left, scores, span_of)

        def build(state: int, start: int, end: int) -> Node:
            rule, split = back[start, end, state].tolist()
            parts = zip(self.rules[rule, :2], (start, split), (split, end), strict=True)
            children = tuple(build(*part) for part in parts if part[0] >= 0) if split else ()
            return Node(self.states[state][0], start, end, children)

        totals = best[0, -1, self.roots] + self.root_scores
        if totals.max() == -np.inf:
            return phrase("S", [Node(tag, at, at + 1) for at, tag in enumerate(tags)])
        return build(self.roots[totals.argmax()], 0, len(words))


class MaxentParser(PlainParser):
    def __init__(self, sentences: list[Sentence]) -> None:
        super().__init__(sentences)
        rng, rows, other_rows, states, expansions = np.random.default_rng(0), [], [], [], []
        for words, tags, tree in sentences:
            found = {(node.start, node.end): (node, state) for node, state in nodes(tree)}
            spans = np.transpose(np.triu_indices(len(words) + 1, 1))
            sample = spans[rng.random(len(spans)) < 0.15].tolist()  # most spans are no phrase
            others = [span for span in sample if tuple(span) not in found]
            table = span_features(words, tags, *np.transpose([*found, *others]))
            rows.append(table[: len(found)])
            other_rows.append(table[len(found) :])
            states += [state for _, state in found.values()]
            expansions += [tuple(c.label for c in node.children) for node, _ in found.values()]
        table, labels = np.concatenate(rows), [label for label, *_ in states]
        # A span is the rest of a phrase (True), a whole one (False), or neither (None).
        roles = [label[0] == "@" for label in labels] + [None] * sum(map(len, other_rows))
        self.role_model = Classifier(np.concatenate([table, *other_rows]), roles)
        self.label_model, self.by_label = Classifier(table, labels), {}
        for label in self.label_model.ids:
            own = [at for at, each in enumerate(labels) if each == label]
            columns = [states[at] for at in own], [expansions[at] for at in own]
            self.by_label[label] = self.fit_label(table[own], *columns)

    def id_of(self, state: tuple[str, str, str]) -> int:
        return self.ids.setdefault(state, len(self.ids))

    def fit_label(self, table: np.ndarray, states: list, expansions: list):
        """The two models for one label, and where their results go among the rules."""
        ids = (state_model := Classifier(table, states)).ids
        contexts = np.array([hashed(["any", f"^{p}", f"<{s}", f"^{p}<{s}"]) for _, p, s in ids])
        model = Classifier(np.hstack([table, contexts[[ids[s] for s in states]]]), expansions)
        # Scores add up, so those of the states are worked out once, apart from those of the words.
        by_state = model.scores(*indexed(contexts)).T - model.model.intercepts
        numbers = {self.ids[state]: number for state, number in ids.items()}
        places = [
            (rule, numbers[state], model.ids[tuple(self.states[s][0] for s in below if s >= 0)])
            for rule, (*below, state) in enumerate(self.rules.tolist())
            if state in numbers
        ]
        return state_model, model, by_state, np.transpose(places)

    def scores(self, words, tags, starts, ends) -> np.ndarray:
        spans = indexed(span_features(words, tags, starts, ends))
        roles = dict(zip(self.role_model.ids, self.role_model.scores(*spans), strict=True))
        log_labels = log_softmax(self.label_model.scores(*spans), axis=0)
        scores = np.empty((len(self.rules), len(starts)), np.float32)
        for label, log_label in zip(self.by_label, log_labels, strict=True):
            state_model, model, by_state, (rules, states, expansions) = self.by_label[label]
            by_span = model.scores(*spans)
            shared = log_softmax(state_model.scores(*spans), axis=0) + log_label  # (states, spans)
            shared += roles[label[0] == "@"] - roles[None]
            shared -= np.log(np.exp(by_state) @ np.exp(by_span))  # the expansions' normaliser
            scores[rules] = shared[states] + by_span[expansions]
            scores[rules] += by_state[states, expansions, None]
        return np.ascontiguousarray(scores.T)


def brackets(tree: Node, gold_tags: list[str]) -> Counter:
    at = np.cumsum([0] + [tag not in PUNCTUATION for tag in gold_tags]).tolist()
    phrases = [node for node, _ in nodes(tree) if node.label[0] != "@"]
    return Counter((x, at[n.start], at[n.end]) for n in phrases for x in n.label.split("+"))


def evaluate(train_path: Path, test_path: Path) -> tuple[dict, dict[str, float]]:
    """The parsers, and the labelled bracket F1 of each in per cent, with predicted tags."""
    train, nlp = read(train_path), spacy.blank("en")
    test = [sentence for sentence in read(test_path) if len(sentence[0]) <= MAX_WORDS]
    nlp.add_pipe("maxent_tagger").fit(Doc(nlp.vocab, words, tags=tags) for words, tags, _ in train)
    tagged = [[t.tag_ for t in doc] for doc in nlp.pipe(Doc(nlp.vocab, s[0]) for s in test)]
    parsers, scores = {"plain grammar": PlainParser(train), "log-linear": MaxentParser(train)}, {}
    for name, parse in parsers.items():
        right = total = 0
        for (words, gold_tags, tree), tags in zip(test, tagged, strict=True):
            found, gold = brackets(parse(words, tags), gold_tags), brackets(tree, gold_tags)
            right, total = right + (found & gold).total(), total + found.total() + gold.total()
        scores[name] = 200 * right / total
    return parsers, scores


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name, score in evaluate(Path(sys.argv[1]), Path(sys.argv[2]))[1].items():
        print(f"F1 {score:.1f}  {name}")
