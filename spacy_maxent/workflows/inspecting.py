"""What a pipeline holds, and what its components have learned."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language

from ..formats.columns import TRAINED_COLUMNS
from ..settings import check_int
from .history import history_of, training_report
from .score_categories import declining_rules
from .score_perplexity import zipf_points
from .tasks import tasks_of

# A model sets texts aside to tune itself on. Those are not the ones that `train` scored it on.
_CLEARER_NAMES = frozendict(held_out_texts="tuning_texts")


def inspect(nlp: Language, *, components: Sequence[str] = (), top: int = 10) -> dict[str, Any]:
    """Describe each of our components in a pipeline.

    Args:
        nlp: The pipeline.
        components: Only these, each named as in the pipeline or by its task.
        top: How many of the strongest features or commonest words to list.

    Returns:
        What `inspect --json` prints.
    """
    check_int("top", top, 1)
    tasks = tasks_of(nlp, components)
    return {
        "lang": nlp.lang,
        "pipeline": nlp.pipe_names,
        "components": {name: _component(nlp, name, task, top) for name, task in tasks.items()},
    }


def _component(nlp: Language, name: str, task: str, top: int) -> dict[str, Any]:
    component: Any = nlp.get_pipe(name)
    report = training_report(component)
    history, config = history_of(nlp.meta, name), nlp.get_pipe_config(name)
    found = {
        "task": task,
        "settings": {key: config[key] for key in config if key not in ("factory", "scorer")},
        "training_texts": history.get("texts") or None,
        "held_out": history.get("held_out"),
        "training": {
            _CLEARER_NAMES.get(key, key): value
            for key, value in report.items()
            if not isinstance(value, list | dict)
        },
        "objectives": report["objectives"],
    }
    if task == "lm":
        return found | _language_model(component, top)
    if task == "sentencizer":
        return found | _sentence_model(component.model, top)
    found["label_names"] = list(component.labels)
    if task == "textcat":
        found |= declining_rules(component) | {
            "text_columns": nlp.meta.get(TRAINED_COLUMNS, []),
            "feature_columns": list(component.columns),
        }
        found["features"] = {
            label: [list(pair) for pair in component.top_features(label, top)]
            for label in component.labels
        }
    return found


def _sentence_model(model: Any, top: int) -> dict[str, Any]:
    weights = model.weights[:-1]
    order = np.argsort(-weights, kind="stable").tolist()
    ends = {"boundary": order[:top], "no boundary": order[::-1][:top]}
    return {
        "features": {
            label: [[model.space.name(i), float(weights[i])] for i in ids]
            for label, ids in ends.items()
        }
    }


def _language_model(lm: Any, top: int) -> dict[str, Any]:
    frequencies = lm.word_frequencies()
    return lm.summary() | {
        "percentiles": list(lm.percentiles.values()),
        "top_words": [list(pair) for pair in islice(frequencies.items(), top)],
        "zipf": zipf_points(frequencies),
    }
