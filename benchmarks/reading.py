"""What reading a file costs, alone and as a share of `annotate` in one process."""

import json
import lzma
import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spacy_maxent.corpora import annotate
from spacy_maxent.formats import read_records
from spacy_maxent.splitting import blank_pipeline

from .harness import DATA, Row, best_time

CORPORA = {"short questions": "banking77", "newsgroup posts": "20news"}


def run(size: str) -> Iterator[Row]:
    nlp = blank_pipeline("en")
    nlp.add_pipe("maxent_sentencizer")  # the cheapest component, so reading has its largest share
    with tempfile.TemporaryDirectory() as folder:
        for case, name in CORPORA.items():
            with lzma.open(DATA / "textcat" / f"{name}-train.jsonl.xz") as file:
                lines = list(islice(file, 200 if size == "smoke" else None))
            jsonl, parquet = Path(folder, "in.jsonl"), Path(folder, "in.parquet")
            jsonl.write_bytes(b"".join(lines))
            pq.write_table(pa.Table.from_pylist(list(map(json.loads, lines))), parquet)
            for path in (jsonl, parquet):
                job = partial(annotate, nlp, path, path.with_stem("out"), prefix="new_")
                tokens = job().tokens  # which also compiles the kernels
                reading, whole = best_time(partial(_read, path)), best_time(job, 2)
                values = {
                    "reading, ns a token": 1e9 * reading / tokens,
                    "annotate, ns a token": 1e9 * whole / tokens,
                    "share, %": 100 * reading / whole,
                }
                title = f"{case}, {tokens / len(lines):.0f} tokens a row, {path.suffix}"
                yield Row("Reading, and splitting sentences with `annotate`", title, values, 0)


def _read(path: Path) -> None:
    deque(read_records(path, with_labels=False, annotations=()), maxlen=0)
