"""The scores of the translation and parsing examples. Training them takes some minutes."""

import lzma
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .harness import DATA, ROOT, Row

# The example, its measure, its files, and the step at which test lines are taken.
EXAMPLES = [
    ("translation", "Translation, BLEU", "parallel/en-fr-{}.tsv.xz", 1),
    ("parser", "Parsing, labelled bracket F1", "trees/craft-{}.txt.xz", 5),
]


def run(size: str) -> Iterator[Row]:
    for name, title, pattern, step in EXAMPLES:
        evaluate = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["evaluate"]
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "train"), Path(folder, "test")
            for path, own_step in zip(paths, (1, step), strict=True):
                with lzma.open(DATA / pattern.format(path.name)) as file:
                    lines = file.readlines()[:: own_step * (50 if size == "smoke" else 1)]
                path.write_bytes(b"".join(lines))
            yield Row(title, "test", evaluate(*paths)[1])
