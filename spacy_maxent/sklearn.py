"""The categorizer as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from .extras import require
from .splitting import blank_pipeline
from .tokens.reader import as_iterable

_base, _validation = (
    require(f"sklearn.{name}", "sklearn", "MaxentTextClassifier")
    for name in ("base", "utils.validation")
)


class MaxentTextClassifier(_base.ClassifierMixin, _base.BaseEstimator):  # type: ignore[name-defined]
    """Classifies raw strings with `maxent_textcat`.

    lang: the language code, which chooses the tokenizer.
    templates, values, l2, l1, max_features, naive_bayes: the component's settings of these names.
    class_weight: "balanced", or a dict from labels to weights.
    encoder: the name of a sentence-transformers model, or the config of a registered encoder.

    Fitting sets `classes_`, the spaCy pipeline `nlp_` and its component `textcat_`.
    """

    def __init__(
        self,
        *,
        lang: str = "en",
        templates: str | list[str] = "default",
        values: str | None = None,
        l2: float | None = None,
        l1: float = 0.0,
        max_features: int | None = None,
        naive_bayes: bool = True,
        class_weight: str | Mapping[Any, float] | None = None,
        encoder: str | Mapping[str, Any] | None = None,
    ) -> None:
        self.lang, self.templates, self.values = lang, templates, values
        self.l2, self.l1, self.max_features, self.naive_bayes = l2, l1, max_features, naive_bayes
        self.class_weight, self.encoder = class_weight, encoder

    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """`y` has a label for each text or, for several labels, a row of 0 and 1 for each."""
        y = y.toarray() if issparse(y) else np.asarray(y)
        multilabel = y.ndim == 2 and y.shape[1] > 1
        if multilabel:
            if not np.isin(y, (0, 1)).all():
                raise ValueError("For several labels, give 0 and 1, as MultiLabelBinarizer does.")
            classes = np.arange(y.shape[1])
            labels: list[Any] = [list(map(_name, np.flatnonzero(row))) for row in y]
        else:
            y = _validation.check_array(_validation.column_or_1d(y), ensure_2d=False, dtype=None)
            classes, labels = np.unique(y), list(map(_name, y))
        nlp = blank_pipeline(self.lang)
        textcat: Any = nlp.add_pipe("maxent_textcat", config=self._config(classes, multilabel))
        textcat.fit(_texts(X), labels, weights=sample_weight)
        self.classes_, self.nlp_, self.textcat_ = classes, nlp, textcat
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:  # noqa: N803
        """The probability of each of `classes_`, in an array (texts, classes)."""
        found = self._by_class(X, lambda verdicts: verdicts.probabilities, float)
        return found if self.textcat_.multilabel else found / found.sum(axis=1, keepdims=True)

    def predict(self, X: Iterable[str]) -> np.ndarray:  # noqa: N803
        """The likeliest label of each text or, for several labels, a row of 0 and 1."""
        _validation.check_is_fitted(self)
        if self.textcat_.multilabel:
            return self._by_class(X, self.textcat_.model.router.chosen, int)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _config(self, classes: np.ndarray, multilabel: bool) -> dict[str, Any]:
        # A grid of parameters may hold NumPy's numbers, which a config cannot.
        config = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params().items()
            if name != "lang"
        }
        weights = config.pop("class_weight")
        if isinstance(weights, Mapping):
            names = {label: _name(label) for label in classes}
            weights = {names.get(key, str(key)): float(value) for key, value in weights.items()}
        if isinstance(self.encoder, str):
            config["encoder"] = {
                "@misc": "spacy_maxent.SentenceTransformer.v1",
                "name": self.encoder,
            }
        return config | {"class_weights": weights, "multilabel": multilabel}

    def _by_class(self, texts: Iterable[str], of_verdicts: Any, dtype: type) -> np.ndarray:
        """The component sorts its labels as strings, and lacks those that no text had."""
        _validation.check_is_fitted(self)
        textcat, texts = self.textcat_, _texts(texts)
        places = {_name(label): place for place, label in enumerate(self.classes_)}
        table: np.ndarray = np.zeros((len(texts), len(places)), dtype)
        if blocks := [of_verdicts(textcat.apply(batch)) for batch in textcat.batches(texts)]:
            table[:, [places[label] for label in textcat.labels]] = np.concatenate(blocks)
        return table


def _name(label: Any) -> str:
    """To the component, an empty string is no label."""
    return str(label) or '""'


def _texts(texts: Any) -> list[str]:
    """Also from a table of one column, which is what a ColumnTransformer passes on."""
    if getattr(texts, "shape", ())[1:] == (1,):
        texts = np.asarray(texts).ravel()
    return list(as_iterable(texts, "X"))
