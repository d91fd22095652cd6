"""Saving a pipeline in place of an earlier one, so that a failure leaves one of them whole."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.util import load_config, load_model_from_config

from ..formats.sources import is_pipeline
from ..pipeline.component import MODEL_FILE, Component
from ..storage import keep_permissions, scratch_beside
from .history import bundled_components

# What our components and spaCy's own write into their folders.
_COMPONENT_FILES = (MODEL_FILE, "cfg", "model", "moves", "patterns", "patterns.jsonl", "trees")


def check_destination(folder: str | Path, replaced: Collection[str] | None) -> None:
    """Refuse a folder that cannot be written, or holds more than the `replaced` components.

    None allows any component to be lost.
    """
    path = Path(folder).resolve()
    recover(path)
    if path.exists() and not (path.is_dir() and (is_pipeline(path) or not any(path.iterdir()))):
        raise ValueError(f"{folder} exists and is not a spaCy pipeline. Name a new folder.")
    if os.path.ismount(path) or Path.cwd().is_relative_to(path):
        raise ValueError(f"{folder} is in use and cannot be replaced. Name a new folder inside it.")
    parent = next(parent for parent in path.parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise ValueError(f"{folder} cannot be written, since {parent} is not a writable folder.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{folder} is read-only. Name another folder.")
    saved = saved_components(path)
    if replaced is None or not saved:
        return
    untrained = bundled_components(saved_meta(path))
    if lost := [name for name in saved if name not in replaced and name not in untrained]:
        raise ValueError(
            f"The pipeline in {folder} has {', '.join(lost)}, which would be lost. Keep it with "
            f"--add-to {folder}, or drop it with --overwrite."
        )


@contextlib.contextmanager
def replacing_pipeline(folder: str | Path) -> Iterator[Path]:
    """Give a new folder beside `folder` to write a pipeline into, then swap the two."""
    path = Path(folder).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_beside(path) as scratch:
        new = scratch / path.name
        yield new
        for file in filter(Path.is_file, new.rglob("*")):
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
        try:
            if path.exists():
                _carry_over(path, new, _component_files(path))
                shutil.rmtree(_earlier(path), ignore_errors=True)
                path.rename(_earlier(path))
            new.rename(path)
        finally:
            recover(path)
    shutil.rmtree(_earlier(path), ignore_errors=True)


def needed_strings(nlp: Language) -> list[str]:
    """The strings to save with a pipeline that has not read any data yet.

    Our components keep their own labels and words. Word vectors and other components may rely on
    any string that was loaded with them.
    """
    return [] if _is_all_ours(nlp) else list(nlp.vocab.strings)


def drop_training_strings(nlp: Language) -> Language:
    """A copy of the pipeline that has seen no text, unless it may need the strings that it has."""
    if not _is_all_ours(nlp):
        return nlp
    return load_model_from_config(nlp.config).from_bytes(nlp.to_bytes(exclude=["strings"]))


def saved_components(path: Path) -> list[str]:
    """The names of the components of the pipeline in a folder, if it holds one."""
    return list(saved_config(path)["nlp"]["pipeline"]) if is_pipeline(path) else []


def saved_config(path: Path) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        config = load_config(path / "config.cfg", interpolate=True)
        if "pipeline" in config.get("nlp", ()) and "components" in config:
            return config
    raise ValueError(f"{path} has no valid spaCy config.cfg. Name a new folder.")


def saved_meta(path: Path) -> dict[str, Any]:
    try:
        return srsly.read_json(path / "meta.json")
    except ValueError:
        raise ValueError(f"{path / 'meta.json'} is damaged: it is not JSON.") from None


def recover(path: Path) -> None:
    """Folders cannot be swapped in one step. Undo a swap that stopped halfway."""
    if not path.exists() and is_pipeline(_earlier(path)):
        _earlier(path).rename(path)


def _earlier(path: Path) -> Path:
    return path.parent / f".earlier-{path.name}"


def _is_all_ours(nlp: Language) -> bool:
    ours = (isinstance(component, Component) for _, component in nlp.components)
    return all(ours) and not nlp.vocab.vectors.shape[0]


def _component_files(path: Path) -> set[Path]:
    """Where the saved components have their files, which go when a component is dropped."""
    return {
        place
        for name in saved_components(path)
        for place in (
            path / name,
            path / f"{name}.json",
            *map((path / name).joinpath, _COMPONENT_FILES),
        )
    }


def _carry_over(old: Path, new: Path, outdated: set[Path]) -> None:
    """Copy the user's own files, and give what was written anew the permissions that it had."""
    for entry in old.iterdir():
        target = new / entry.name
        if entry.is_dir(follow_symlinks=False) and not target.is_file():
            target.mkdir(exist_ok=True)
            _carry_over(entry, target, outdated)
            if entry in outdated and not any(target.iterdir()):
                target.rmdir()
        elif target.exists():
            if entry.is_dir() == target.is_dir():
                keep_permissions(entry, target)
        elif entry not in outdated:
            shutil.copy2(entry, target, follow_symlinks=False)
    keep_permissions(old, new)
