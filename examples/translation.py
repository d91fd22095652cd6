"""Translate French by a noisy channel, after Berger, Della Pietra and Della Pietra (1996).

    python examples/translation.py train.tsv test.tsv

Each line holds tokenized English, a tab and tokenized French, such as Europarl's. The best English
E for a French sentence F maximises P(E) * P(F, A | E), where the alignment A gives each French word
the English word that it came from, and

    P(F, A | E) = product over English words of n(how many French words it has | e)   fertility
                * product over French words of t(f | its e)                           translation
                * product over French words of d(its e's position - the last one's)   word order

A maximum entropy model then lets t depend on the words around e. Scoring needs sacrebleu.
"""

import heapq
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import sacrebleu
import smart_open
import spacy
from scipy.sparse import csc_array
from scipy.special import log_softmax

from spacy_maxent.loglinear import MulticlassEvents, SparseDesign, get_trainer

MAX_FERTILITY, MAX_JUMP = 6, 7  # larger ones share the last probability
WORD_ROUNDS, FULL_ROUNDS = 5, 12  # of EM: with t alone, and then with n and d too
BEAM, OPTIONS, INSERTIONS, WINDOW, LONGEST_GROUP = 20, 6, 10, 3, 3
LM_WEIGHT, CONTEXT_WEIGHT, WORD_BONUS = 0.8, 0.5, 1.5
SHORT = 15  # the most French tokens in a test sentence

type Words = tuple[str, ...]


def read(path: Path) -> list[tuple[Words, Words]]:
    with smart_open.open(path, encoding="utf-8") as file:
        rows = [line.lower().split("\t") for line in file]
    pairs = [(tuple(english.split()), tuple(french.split())) for english, french in rows]
    return [pair for pair in pairs if all(pair)]


@numba.njit
def expect(cells, english, e_bounds, f_bounds, t, n, d, links, rng):
    """The E step: the expected counts for t, n and d. With fertility, the sum over alignments has
    no closed form, so each link is drawn again given the others (Gibbs sampling)."""
    t_counts, n_counts, d_counts, cell = np.zeros_like(t), np.zeros_like(n), np.zeros_like(d), 0
    for pair in range(len(e_bounds) - 1):
        words = english[e_bounds[pair] : e_bounds[pair + 1]]
        link, p = links[f_bounds[pair] : f_bounds[pair + 1]], np.empty(len(words))
        fertility = np.bincount(link, minlength=len(words))
        for j in range(len(link)):
            fertility[link[j]] -= 1
            before = link[j - 1] if j else -1
            after = link[j + 1] if j + 1 < len(link) else len(words)
            for i, e in enumerate(words):
                has = min(fertility[i], MAX_FERTILITY - 1)
                order = d[jump(before, i)] * d[jump(i, after)]
                p[i] = t[cells[cell + i]] * n[e, has + 1] / n[e, has] * order
            p /= p.sum()
            draw = rng.random()
            for i in range(len(words)):
                t_counts[cells[cell + i]] += p[i]
                d_counts[jump(before, i)] += p[i]
                link[j] = i if draw >= 0 else link[j]
                draw -= p[i]
            fertility[link[j]] += 1
            cell += len(words)
        for i, e in enumerate(words):
            n_counts[e, min(fertility[i], MAX_FERTILITY)] += 1
    return t_counts, n_counts, d_counts


@numba.extending.register_jitable
def jump(start, end):
    return min(max(end - start, -MAX_JUMP), MAX_JUMP) + MAX_JUMP


class Channel:
    """t is a sparse (English, French) matrix, n is (English, fertilities) and d is (jumps)."""

    def __init__(self, pairs: list[tuple[Words, Words]]) -> None:
        self.english, self.french = {}, {}
        es = [[self.english.setdefault(e, len(self.english)) for e in side] for side, _ in pairs]
        fs = [[self.french.setdefault(f, len(self.french)) for f in side] for _, side in pairs]
        self.words, english = list(self.english), np.concatenate(es)
        bounds = [np.cumsum([0, *map(len, side)]) for side in (es, fs)]
        # A cell is one French word and one English word of the same pair of sentences.
        size = len(self.english)
        keys = [np.add.outer(np.array(f) * size, e).ravel() for e, f in zip(es, fs, strict=True)]
        keys, cells = np.unique(np.concatenate(keys), return_inverse=True)
        f_of, e_of = np.divmod(keys, size)
        t, n, d = np.ones(len(keys)), np.ones((size, MAX_FERTILITY + 1)), np.ones(2 * MAX_JUMP + 1)
        links, rng = np.zeros(bounds[1][-1], np.int64), np.random.default_rng(0)
        for done in range(1, WORD_ROUNDS + FULL_ROUNDS + 1):
            counts, n_counts, d_counts = expect(cells, english, *bounds, t, n, d, links, rng)
            # The added count stops a rare word from claiming all the words of its sentence.
            t = counts / (np.bincount(e_of, counts) + 5)[e_of] + 1e-12
            if done >= WORD_ROUNDS:
                d = (d_counts + 1) / (d_counts + 1).sum()
                d[[0, -1]] /= 10  # each stands for about ten long jumps
            if done >= WORD_ROUNDS + 2:
                n = n_counts + 10 * (n_counts.sum(0) + 1) / n_counts.sum()
                n /= n.sum(1, keepdims=True)
        self.t, self.n, self.log_d = csc_array((t, (e_of, f_of))), n, np.log(d).tolist()
        self.links, self.prior = (
            np.split(links, bounds[1][1:-1]),
            np.bincount(english) / len(english),
        )
        silent = np.argsort(-n_counts[:, 0])[:INSERTIONS]
        self.insertions = [(self.words[e], math.log(n[e, 0])) for e in silent]

    def column(self, french: str) -> np.ndarray:
        return self.t[:, [self.french[french]]].toarray()[:, 0]

    def options(self, group: Words) -> list[tuple[str, float, float]]:
        """English words that may give these French words: log n * t, without and with p(e)."""
        if not all(f in self.french for f in group):
            return [(group[0], 0.0, -10.0)] if len(group) == 1 else []  # probably a name
        p = self.n[:, len(group)] * math.prod(map(self.column, group))
        joint = p * self.prior
        best = [e for e in np.argsort(-joint)[:OPTIONS] if joint[e] > 1e-3 * joint.max()]
        return [(self.words[e], math.log(p[e]), math.log(joint[e])) for e in best]

    def look_up(self, french: Words) -> Words:
        """The baseline: for each word, the English word most often aligned with it."""
        return tuple(
            self.words[(self.column(f) * self.prior).argmax()] if f in self.french else f
            for f in french
        )


def clues(english: Words, at: int) -> list[str]:
    """The search adds words from the left, and scores each as soon as it knows the next."""
    far, left, _, right = ("<s>", "<s>", *english, "</s>")[at : at + 4]
    return [f"-2 {far}", f"-1 {left}", f"+1 {right}", f"-1 ..{left[-2:]}", f"+1 ..{right[-2:]}"]


class ContextModel:
    """For each common English word, p(f | e, x) is proportional to t(f | e) * exp(w . clues(x))."""

    def __init__(self, pairs: list[tuple[Words, Words]], channel: Channel) -> None:
        seen = defaultdict(list)
        for (english, french), links in zip(pairs, channel.links, strict=True):
            for f, at in zip(french, links.tolist(), strict=True):
                seen[english[at]].append((clues(english, at), f))
        self.models = {e: self.fit(events) for e, events in seen.items() if len(events) >= 100}

    @staticmethod
    def fit(events: list[tuple[list[str], str]]):
        # The commonest translations are the labels, and one more stands for all others.
        common = Counter(f for _, f in events).most_common(15)
        labels = {f: number for number, (f, _) in enumerate(common)}
        answers = [labels.get(f, len(labels)) for _, f in events]
        base = log_softmax(np.log(np.bincount(answers, minlength=len(labels) + 1) + 0.1))
        ids = {}
        table = np.array([[ids.setdefault(clue, len(ids)) for clue in x] for x, _ in events])
        design, offsets = SparseDesign.from_table(table, len(ids)), np.tile(base, (len(events), 1))
        data = MulticlassEvents(design, answers, len(base), offsets=offsets, intercept=False)
        weights, _ = get_trainer("lbfgs").fit(data, l2=2 / len(events))
        return labels, base, dict(zip(ids, data.model(weights).dense(), strict=True))

    def gain(self, english: Words, at: int, group: Words) -> float:
        """log p(f | e, x) - log t(f | e), summed over the French words of `english[at]`."""
        if not group or english[at] not in self.models:
            return 0.0
        labels, base, weights = self.models[english[at]]
        scores = sum((weights[x] for x in clues(english, at) if x in weights), np.zeros(len(base)))
        log_z = np.logaddexp.reduce(base + scores)
        return sum(scores[labels.get(f, -1)] - log_z for f in group)


class Hypothesis(NamedTuple):
    outlook: float  # the score, plus a guess for the French words that are left
    score: float
    english: Words
    links: tuple[int | None, ...]  # for each French word
    group: Words  # the French words of the last English word


class Translator:
    """A beam search, with one beam for each number of French words that are accounted for."""

    def __init__(self, channel: Channel, lm, context: ContextModel | None = None) -> None:
        self.channel, self.options = channel, cache(channel.options)
        self.log_lm = cache(lambda word, history: math.log(lm.probability(word, history)))
        self.gain = cache(context.gain) if context else lambda *_: 0.0

    def __call__(self, french: Words) -> Words:
        guesses = [self.options((f,))[0][2] for f in french]
        beams = [[] for _ in range(len(french) + 1)]
        beams[0].append(Hypothesis(sum(guesses), 0.0, (), (None,) * len(french), ()))
        for beam in beams[:-1]:
            best = prune(beam)
            silent = [self.add(old, *each) for old in best for each in self.channel.insertions]
            for old in best + prune(silent):
                for start, end in open_groups(old.links):
                    links = (
                        old.links[:start] + (len(old.english),) * (end - start) + old.links[end:]
                    )
                    order, guess = self.order(links, start, end), sum(guesses[start:end])
                    for word, log_p, _ in self.options(french[start:end]):
                        new = self.add(old, word, log_p + order, links, french[start:end], guess)
                        beams[len(french) - links.count(None)].append(new)
        finished = (self.add(old, "</s>", 0.0) for old in prune(beams[-1]))
        return max(finished, key=attrgetter("score")).english[:-1]

    def add(self, old: Hypothesis, word: str, log_p: float, links=None, group=(), guess=0.0):
        english = (*old.english, word)
        log_p += LM_WEIGHT * self.log_lm(word, ("<s>", *old.english)[-2:]) + WORD_BONUS
        log_p += CONTEXT_WEIGHT * self.gain(english[-4:], len(english[-4:]) - 2, old.group)
        outlook = old.outlook + log_p - guess
        return Hypothesis(outlook, old.score + log_p, english, links or old.links, group)

    def order(self, links: tuple[int | None, ...], start: int, end: int) -> float:
        """log d for each two neighbouring French words that now both have their English."""
        links = (-1, *links, None)
        steps = [links[j : j + 2] for j in range(start, end + 1)]
        return sum(self.channel.log_d[jump(*step)] for step in steps if None not in step)


def open_groups(links: tuple[int | None, ...]) -> Iterator[tuple[int, int]]:
    first = links.index(None)
    for start in range(first, min(first + WINDOW, len(links))):
        for end in range(start + 1, min(start + LONGEST_GROUP, len(links)) + 1):
            if links[end - 1] is not None:
                break
            yield start, end


def prune(beam: list[Hypothesis]) -> list[Hypothesis]:
    """The best few. Of those that end alike and leave the same French words, one is enough."""
    best = {}
    for each in heapq.nlargest(10 * BEAM, beam, key=attrgetter("outlook")):
        best.setdefault((each.english[-2:], tuple(at is None for at in each.links)), each)
    return list(best.values())[:BEAM]


def train(pairs: list[tuple[Words, Words]]) -> dict:
    """Three functions from French words to English ones."""
    lm = spacy.blank("en").add_pipe("ngram_lm", config={"order": 3})
    lm.fit_lines(" ".join(english) for english, _ in pairs)
    channel = Channel(pairs)
    return {
        "word by word": channel.look_up,
        "channel": Translator(channel, lm),
        "channel with context": Translator(channel, lm, ContextModel(pairs, channel)),
    }


def evaluate(train_path: Path, test_path: Path) -> tuple[dict, dict[str, float]]:
    """The translators, and the BLEU of each on the short test sentences, in lower case."""
    systems = train(read(train_path))
    test = [(" ".join(english), f) for english, f in read(test_path) if len(f) <= SHORT]
    bleu = sacrebleu.BLEU(tokenize="none", force=True, references=[[e for e, _ in test]])
    return systems, {
        name: bleu.corpus_score([" ".join(translate(f)) for _, f in test], None).score
        for name, translate in systems.items()
    }


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    systems, scores = evaluate(Path(sys.argv[1]), Path(sys.argv[2]))
    sample = ("nous", "avons", "besoin", "d'", "une", "politique", "européenne", "commune", ".")
    for name, translate in systems.items():
        print(f"BLEU {scores[name]:4.1f}  {name}: {' '.join(translate(sample))}")
