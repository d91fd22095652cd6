"""Where rows go: files that appear whole, or streams."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from spacy.util import load_config

from .. import storage
from ..formats import Source, is_pipeline

STANDARD_STREAM = "-"
PIPELINE_FILES = ("config.cfg", "meta.json", "tokenizer", "vocab")


def is_stream(output: str) -> bool:
    """Standard output, a pipe or a device. These cannot be replaced by a finished file."""
    return output == STANDARD_STREAM or (Path(output).exists() and not Path(output).is_file())


def is_folder(output: str) -> bool:
    return output != STANDARD_STREAM and (output.endswith(("/", os.sep)) or Path(output).is_dir())


@contextlib.contextmanager
def open_output(output: str) -> Iterator[IO[bytes]]:
    if output == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(output):
        with Path(output).open("wb") as file:
            yield file
    else:
        with storage.replacing(Path(output).resolve()) as temporary, temporary.open("wb") as file:
            yield file


def check_outputs(
    outputs: Sequence[str],
    input: str | Sequence[str],
    sources: Sequence[Source],
    makes_folders: bool = False,
) -> None:
    """Refuse, before any work, an output that cannot be written or that would harm the input."""
    read = {_identity(source.path, 0) for source in sources} - {None}
    inputs = [input] if isinstance(input, str) else input
    roots = {Path(name) for name in inputs if name != STANDARD_STREAM and Path(name).is_dir()}
    # Links can lead out of an input's own folder.
    parents = {Path(source.path).parent for source in sources}
    folders = {folder.resolve() for folder in roots | {p for p in parents if roots & {*p.parents}}}
    check_distinct(outputs)
    for output in outputs:
        if _identity(output, 1) in read:
            raise ValueError(f"{output} is part of the input. Write to another file.")
        if output != STANDARD_STREAM and Path(output).is_dir():
            raise ValueError(f"{output} is a folder. Name a file, such as annotated.jsonl.")
        if is_stream(output):
            continue
        path = Path(output).resolve()
        parent = path.parent
        if folders & {parent, *parent.parents, Path(output).parent.resolve()}:
            raise ValueError(
                f"{output} is inside the input folder, so the next run would read it. "
                "Write it outside that folder."
            )
        if _is_part_of_pipeline(path):
            raise ValueError(f"{output} is part of a pipeline. Write to another file.")
        # The mode too, since root may write anything.
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise ValueError(f"{output} is read-only. Write to another file, or allow writing.")
        if makes_folders:
            parent = next(filter(Path.exists, path.parents))
        if not parent.is_dir():
            raise ValueError(f"{output} cannot be written: there is no folder {parent}.")
        if not os.access(parent, os.W_OK):
            raise ValueError(f"{output} cannot be written: the folder {parent} is read-only.")


def check_distinct(outputs: Sequence[str]) -> None:
    places = [_identity(output, 1) or Path(output).resolve() for output in outputs]
    if len(set(places)) < len(places):
        raise ValueError("Each output needs a file of its own. Name two different files.")


def _is_part_of_pipeline(path: Path) -> bool:
    """Whether this is a file that spaCy or a component saved. Others may stand beside those."""
    for folder in filter(is_pipeline, path.parents if path.exists() else ()):
        components = load_config(folder / "config.cfg").get("components", {})
        if path.relative_to(folder).parts[0] in {*PIPELINE_FILES, *components}:
            return True
    return False


def _identity(path: str, descriptor: int) -> tuple[int, int] | None:
    """What all names of a regular file share, even where a shell has redirected a stream to it."""
    try:
        found = os.fstat(descriptor) if path == STANDARD_STREAM else Path(path).stat()
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
