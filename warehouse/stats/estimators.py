"""P-SVM as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from airrhouse.warehouse.stats.classifiers import PsvmGrid, Scaling
from airrhouse.warehouse.stats.rarefaction import Floats


class PSVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The Potential Support Vector Machine (Hochreiter and Obermayer 2006), for two classes.

    ``fit`` centres each feature and scales it to a norm of 1, so no scaler is needed. ``epsilon`` selects features,
    and ``C`` caps each weight. ``balanced`` moves the threshold from the mean label to midway between the classes.
    ``weights_`` are on the scaled features; ``coef_`` and ``intercept_`` are on the features as given.

    >>> PSVM(epsilon=0.5).fit([[0, 7], [1, 7], [4, 7], [5, 7]], list("aabb")).predict([[2, 7], [3, 7]]).tolist()
    ['a', 'b']
    """

    def __init__(self, C: float = 1.0, epsilon: float = 0.5, balanced: bool = False) -> None:
        self.C, self.epsilon, self.balanced = C, epsilon, balanced

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not (self.C > 0 and 0 < self.epsilon < np.inf):
            raise ValueError(f"C and epsilon must be above 0, not {self.C!r} and {self.epsilon!r}.")
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported. y has {len(self.classes_)} class(es).")
        scaling, grid = Scaling.of(features), PsvmGrid(self.balanced, (self.epsilon,), (self.C,))
        weights, intercepts = grid.fit(scaling(features), (labels == self.classes_[1])[None])
        self.weights_ = weights[0, 0]
        self.coef_ = weights[0] / scaling.scale
        self.intercept_ = intercepts[0] - self.coef_ @ scaling.mean
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each sample's score. Above 0 is ``classes_[1]``."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_[0] + self.intercept_[0])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
