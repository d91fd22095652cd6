"""The pipeline that training starts from, and what it keeps of an earlier training."""

from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..formats.columns import TRAINED_COLUMNS
from ..splitting import blank_pipeline
from .history import history_of, set_history
from .pipelines import RIVAL_SETTINGS, add_component, load_folder, load_pipeline
from .saving import check_destination, saved_components, saved_config, saved_meta
from .tasks import FACTORIES


class EarlierChoices(NamedTuple):
    """What the user chose for the component that is being replaced, and has not given anew."""

    settings: dict[str, Any]
    columns: dict[str, Any]  # by the name of their option, such as "text_column"


def start_training(
    task: str,
    name: str,
    output: str | Path,
    settings: dict[str, Any],
    columns: dict[str, Any],
    lang: str | None,
    add_to: str | Path | None,
    overwrite: bool,
) -> tuple[Language, EarlierChoices]:
    """The pipeline with its new component, if it can be saved in `output`. See `train`."""
    earlier = None if overwrite else Path(output)
    check_destination(output, None if overwrite or add_to else [name])
    nlp = _starting_pipeline(task, name, lang, add_to, earlier)
    kept = _earlier_choices(nlp, task, name, earlier, settings, columns)
    settings = kept.settings | settings
    replaced: Any = dict(nlp.components).get(name)
    component = add_component(nlp, task, name, settings)
    if replaced is not None and settings.get("adapt"):
        component.from_bytes(replaced.to_bytes())
    check_destination(output, None if overwrite else nlp.component_names)
    return nlp, kept


def _starting_pipeline(
    task: str, name: str, lang: str | None, add_to: str | Path | None, earlier: Path | None
) -> Language:
    """`add_to`, or else the pipeline in the folder `earlier` less its component, or a new one."""
    if add_to is not None:
        nlp = _load_base(add_to, task, name)
        if lang not in (None, nlp.lang):
            raise ValueError(f"{add_to} is a pipeline for {nlp.lang!r}, so leave `lang` out.")
        return nlp
    if (
        earlier
        and saved_components(earlier)
        and lang in (None, saved_config(earlier)["nlp"]["lang"])
    ):
        try:
            nlp = load_folder(earlier, exclude=[name])
        except ValueError as error:
            raise ValueError(f"{error} To start afresh, set `overwrite`.") from error
    else:
        nlp = blank_pipeline(lang or "en")
    reads_sentences = task in ("lm", "tagger", "ner")
    if reads_sentences and not nlp.component_names:
        nlp.add_pipe(FACTORIES["sentencizer"])
        set_history(nlp, FACTORIES["sentencizer"], {"bundled": True})
    return nlp


def _earlier_choices(
    nlp: Language,
    task: str,
    name: str,
    earlier: Path | None,
    settings: dict[str, Any],
    columns: dict[str, Any],
) -> EarlierChoices:
    """Those of the component of this name in the folder `earlier`, or else where `nlp` is from."""
    folders = [folder for folder in (earlier, nlp.path) if earlier and folder]
    folder = next((folder for folder in folders if _saved_settings(folder, task, name)), None)
    if folder is None:
        return EarlierChoices({}, {})
    saved, meta = _saved_settings(folder, task, name), saved_meta(folder)
    history = history_of(meta, name)
    defaults = nlp.get_factory_meta(FACTORIES[task]).default_config or {}
    replaced = {*settings, *history.get("inferred", ())}
    if replaced & RIVAL_SETTINGS.keys():
        replaced.update(RIVAL_SETTINGS)
    # A history from before the columns were noted there has only the text's, in the meta.
    older = {"text_column": meta.get(TRAINED_COLUMNS)} if task == "textcat" else {}
    return EarlierChoices(
        {
            key: saved[key]
            for key, default in defaults.items()
            if key not in replaced and saved.get(key, default) != default
        },
        {
            option: value
            for option, value in history.get("columns", older).items()
            if value and option not in columns
        },
    )


def _load_base(add_to: str | Path, task: str, name: str) -> Language:
    """A language model that is about to be replaced is mapped, as it may not fit in memory."""
    if task == "lm" and _saved_settings(Path(add_to), task, name):
        return load_folder(Path(add_to), overrides={f"components.{name}.mapped": True})
    return load_pipeline(add_to)


def _saved_settings(folder: Path, task: str, name: str) -> dict[str, Any]:
    """The config of a folder's component of this name; empty unless it has one for this task."""
    saved = saved_config(folder)["components"][name] if name in saved_components(folder) else {}
    return saved if saved.get("factory") == FACTORIES[task] else {}
