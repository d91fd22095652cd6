"""Whole jobs, from users' files to results: what the commands and project.yml call.

    convert(path, output, ...)          files to .spacy or JSONL
    train(task, data, output, ...)      files to a saved pipeline
    evaluate(nlp, data, ...)            a pipeline's scores and mistakes
    inspect(nlp)                        what a pipeline holds and has learned

Each returns plain data, which `spacy_maxent.report` can turn into a page. Other keywords are the
reader options of `spacy_maxent.formats`.
"""

from .converting import convert
from .evaluating import evaluate
from .inspecting import inspect
from .pipelines import load_pipeline
from .training import train

__all__ = ["convert", "evaluate", "inspect", "load_pipeline", "train"]
