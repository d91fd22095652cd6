"""Loading, extending and saving whole pipelines."""

import os
import shutil
import uuid
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import spacy
import srsly
from confection import ConfigValidationError
from spacy.language import Language
from spacy.util import load_config

from ..formats.sources import is_pipeline
from .history import bundled_components
from .tasks import FACTORIES

_TOKENIZER = {"@tokenizers": "spacy_maxent.Tokenizer.v1"}
_UNTRAINED = "blank:"
_PIPELINE_FILES = ("config.cfg", "meta.json", "tokenizer", "vocab")
# spaCy's own components that read tags, and so must follow a tagger.
_READ_TAGS = ("attribute_ruler", "lemmatizer", "entity_ruler", "span_ruler")


def blank_pipeline(lang: str) -> Language:
    try:
        spacy.util.get_lang_class(lang)
    except ImportError:
        raise ValueError(
            f"spaCy has no language {lang!r}. Give a code such as en or de, or xx for any language."
        ) from None
    return spacy.blank(lang, config={"nlp": {"tokenizer": _TOKENIZER}})


def load_pipeline(name: str | Path, settings: dict[str, Any] | None = None) -> Language:
    """A pipeline from its folder or installed package, or "blank:en" for the bundled splitter.

    `settings` are that splitter's.
    """
    if isinstance(name, str) and name.startswith(_UNTRAINED):
        nlp = blank_pipeline(name.removeprefix(_UNTRAINED))
        add_component(nlp, "sentencizer", FACTORIES["sentencizer"], settings or {})
        return nlp
    if settings:
        raise ValueError(
            "`set` is for blank:en. A saved pipeline's settings are in its config.cfg."
        )
    path = Path(name)
    _recover(path.resolve())
    if is_pipeline(path):
        try:
            return spacy.load(path)
        except ValueError as error:
            raise ValueError(f"The pipeline {name} cannot be loaded: {error}") from error
    package = find_spec(name) if isinstance(name, str) and name.isidentifier() else None
    if package and package.origin and Path(package.origin).with_name("meta.json").is_file():
        return spacy.load(name)
    if path.is_file():
        raise ValueError(f"{name} is a file, not a spaCy pipeline. Name the pipeline first.")
    problem = "it has no config.cfg and meta.json" if path.exists() else "there is no such folder"
    raise ValueError(f"{name} is not a spaCy pipeline: {problem}. Make one with `train`.")


def add_component(nlp: Language, task: str, name: str, settings: dict[str, Any]) -> Any:
    """Add a component where it belongs, or in place of one of its own kind and name."""
    factory = FACTORIES[task]
    known = nlp.get_factory_meta(factory).default_config or {}
    if unknown := [key for key in settings if key not in known]:
        raise ValueError(f"{factory} has no setting {unknown[0]!r}. It has {', '.join(known)}.")
    if not name or any(character in name for character in "./\\") or name in _PIPELINE_FILES:
        raise ValueError(f"{name!r} cannot name a component. Use letters, digits and underscores.")
    factories = {other: nlp.get_pipe_meta(other).factory for other in nlp.component_names}
    if factories.get(name, factory) != factory:
        raise ValueError(f"The pipeline's {name!r} is a {factories[name]}. Choose another name.")
    order = list(FACTORIES.values())
    later = order[order.index(factory) + 1 :] + list(_READ_TAGS if task == "tagger" else ())
    if name in factories:
        place = nlp.component_names.index(name)
        nlp.remove_pipe(name)
    elif task == "sentencizer":
        place = 0
    else:
        following = (i for i, other in enumerate(factories.values()) if other in later)
        place = next(following, len(factories))
    before = nlp.component_names[place] if place < len(nlp.component_names) else None
    try:
        return nlp.add_pipe(factory, name, config=settings, before=before)
    except ConfigValidationError as error:
        reason = "; ".join(fault["msg"] for fault in error.errors or ()) or error.desc or error
        given = ", ".join(f"{key}={value!r:.60}" for key, value in settings.items())
        reason = str(reason).replace("at root: ", "")
        raise ValueError(f"{factory} cannot take {given}: {reason}.") from None


def check_destination(folder: str | Path, replaced: Collection[str] | None) -> None:
    """Refuse a folder that cannot be written, or holds more than the `replaced` components.

    None allows any component to be lost.
    """
    path = Path(folder).resolve()
    _recover(path)
    if path.exists() and not (path.is_dir() and (is_pipeline(path) or not any(path.iterdir()))):
        raise ValueError(f"{folder} exists and is not a spaCy pipeline. Name a new folder.")
    if os.path.ismount(path) or Path.cwd().is_relative_to(path):
        raise ValueError(f"{folder} is in use and cannot be replaced. Name a new folder inside it.")
    parent = next(parent for parent in path.parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise ValueError(f"{folder} cannot be written, since {parent} is not a writable folder.")
    saved = _saved_components(path)
    if replaced is None or not saved:
        return
    untrained = bundled_components(srsly.read_json(path / "meta.json"))
    if lost := [name for name in saved if name not in replaced and name not in untrained]:
        raise ValueError(
            f"The pipeline in {folder} has {', '.join(lost)}, which would be lost. Keep it with "
            f"--add-to {folder}, or drop it with --overwrite."
        )


def save_pipeline(nlp: Language, folder: str | Path) -> None:
    """Write the pipeline beside its folder, then swap the two. Users' own files there are kept."""
    path = Path(folder).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        nlp.to_disk(partial)
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
        if path.exists():
            own = {*_PIPELINE_FILES, *_saved_components(path)}
            shutil.copytree(
                path,
                partial,
                symlinks=True,
                ignore=lambda parent, _: own if Path(parent) == path else (),
                dirs_exist_ok=True,
            )
            shutil.rmtree(_earlier(path), ignore_errors=True)
            path.rename(_earlier(path))
        partial.rename(path)
    finally:
        _recover(path)
        shutil.rmtree(partial, ignore_errors=True)
    shutil.rmtree(_earlier(path), ignore_errors=True)


def _saved_components(path: Path) -> list[str]:
    if not is_pipeline(path):
        return []
    try:
        return list(load_config(path / "config.cfg", interpolate=False)["nlp"]["pipeline"])
    except KeyError, ValueError:
        raise ValueError(f"{path} has no valid spaCy config.cfg. Name a new folder.") from None


def _earlier(path: Path) -> Path:
    return path.parent / f".earlier-{path.name}"


def _recover(path: Path) -> None:
    """Folders cannot be swapped in one step. Undo a swap that stopped halfway."""
    if not path.exists() and is_pipeline(_earlier(path)):
        _earlier(path).rename(path)
