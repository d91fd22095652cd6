"""Making, loading and extending whole pipelines."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgpack
import spacy
import srsly
from confection import ConfigValidationError
from spacy.language import Language

from ..corpora.outputs import PIPELINE_FILES
from ..formats.sources import is_pipeline
from ..splitting import blank_pipeline
from .saving import needed_strings, recover, replacing_pipeline, saved_config
from .tasks import FACTORIES

# Each says when a categorizer declines a text, so giving one puts the other back to its default.
RIVAL_SETTINGS = frozendict(min_confidence=0.0, target_precision=None)
# The settings that change a trained component's answers, or how it is loaded.
_SETTINGS_OF_USE = frozendict(
    maxent_sentencizer=("threshold", "newlines", "abbreviations", "max_tokens", "split_tokens"),
    maxent_textcat=(*RIVAL_SETTINGS, "other_label"),
    ngram_lm=("mapped",),
)
_UNTRAINED = "blank:"
_unpack = partial(msgpack.unpackb, strict_map_key=False)
_PARSERS: dict[str, Callable[[bytes], Any]] = {
    "meta.json": json.loads,
    "tokenizer": _unpack,
    "vocab/strings.json": json.loads,
    "vocab/lookups.bin": _unpack,
    "vocab/key2row": _unpack,
    "vocab/vectors.cfg": json.loads,
}
# spaCy's own components that read tags, and so must follow a tagger.
_READ_TAGS = ("attribute_ruler", "lemmatizer", "entity_ruler", "span_ruler")


def load_pipeline(name: str | Path, settings: dict[str, Any] | None = None) -> Language:
    """Load a pipeline.

    Args:
        name: Its folder or installed package, or "blank:en" for the bundled splitter.
        settings: For "blank:en", any of the splitter's. For a saved pipeline, those that can be
            changed after training, which go to each component that has them.
    """
    settings = settings or {}
    if isinstance(name, str) and name.startswith(_UNTRAINED):
        nlp = blank_pipeline(name.removeprefix(_UNTRAINED))
        add_component(nlp, "sentencizer", FACTORIES["sentencizer"], settings)
        return nlp
    path = Path(name)
    recover(path.resolve())
    package = find_spec(name) if isinstance(name, str) and name.isidentifier() else None
    if is_pipeline(path):
        return load_folder(path, overrides=_overrides(path, settings))
    if package and package.origin and Path(package.origin).with_name("meta.json").is_file():
        folder = max(Path(package.origin).parent.glob("*/config.cfg")).parent
        return spacy.load(name, config=_overrides(folder, settings))
    if path.is_file():
        raise ValueError(f"{name} is a file, not a spaCy pipeline. Name the pipeline first.")
    problem = "it has no config.cfg and meta.json" if path.exists() else "there is no such folder"
    raise ValueError(f"{name} is not a spaCy pipeline: {problem}. Make one with `train`.")


def save_pipeline(nlp: Language, folder: str | Path, strings: Iterable[str] | None = None) -> None:
    """Save a pipeline in one step, keeping the user's own files in `folder` and all permissions.

    `strings` are what `vocab/strings.json` will hold. By default that is none of the words that
    the pipeline has seen, unless it has word vectors or a component from elsewhere.
    """
    with replacing_pipeline(folder) as new:
        nlp.to_disk(new)
        kept = needed_strings(nlp) if strings is None else strings
        srsly.write_json(new / "vocab" / "strings.json", sorted(kept))


def _overrides(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """What `spacy.load` needs to give each setting to those of our components that have it."""
    if settings.keys() & RIVAL_SETTINGS:
        settings = settings | {
            key: value for key, value in RIVAL_SETTINGS.items() if key not in settings
        }
    overrides: dict[str, Any] = {}
    for key, value in settings.items():
        found = {
            f"components.{name}.{key}": value
            for name, config in saved_config(folder)["components"].items()
            if key in _SETTINGS_OF_USE.get(config.get("factory"), ())
        }
        if not found:
            raise ValueError(f"The pipeline has no setting {key!r} to change after training.")
        overrides |= found
    return overrides


def load_folder(
    path: Path, exclude: Collection[str] = (), overrides: Mapping[str, Any] = frozendict()
) -> Language:
    """`spacy.load`, with an error that names the folder and, if one is damaged, the file."""
    try:
        return spacy.load(path, exclude=list(exclude), config=dict(overrides))
    except (ValueError, EOFError, KeyError) as error:
        reason = next((f"its {name} is damaged." for name in _damaged_files(path)), error)
        raise ValueError(f"The pipeline {path} cannot be loaded: {reason}") from error


def _damaged_files(path: Path) -> Iterator[str]:
    """spaCy's own errors say what its parser met, but not in which file."""
    for name, parse in _PARSERS.items():
        if (path / name).is_file():
            try:
                parse((path / name).read_bytes())
            except ValueError:
                yield name


def add_component(nlp: Language, task: str, name: str, settings: dict[str, Any]) -> Any:
    """Add a component where it belongs, or in place of one of its own kind and name."""
    factory = FACTORIES[task]
    known = nlp.get_factory_meta(factory).default_config or {}
    if unknown := [key for key in settings if key not in known]:
        raise ValueError(f"{factory} has no setting {unknown[0]!r}. It has {', '.join(known)}.")
    if not name or any(character in name for character in "./\\") or name in PIPELINE_FILES:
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
