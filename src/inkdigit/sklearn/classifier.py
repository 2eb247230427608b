"""NetworkClassifier: scikit-learn's interface on one side, the engine on the other."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from inkdigit import nn
from inkdigit.sklearn.descent import Descent
from inkdigit.sklearn.rows import Rows, scores_of

ACTIVATIONS: dict[str, list[nn.Layer]] = {
    "identity": [],
    "logistic": [nn.Sigmoid()],
    "tanh": [nn.Tanh()],
    "relu": [nn.ReLU()],
}
FEATURES = {"accept_sparse": "csr", "dtype": np.float32, "order": "C"}


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """A faster `MLPClassifier`, in float32, with dropout and class weights.

    Every parameter and attribute that the two share means the same, and the same `random_state`
    gives the same start and the same batches. `solver` is "adam" or "sgd".

    Parameters
    ----------
    dropout : float, default=0.0
        The share of each hidden layer's values that is zeroed at random while training.
    class_weight : dict or "balanced", default=None
        A weight for each class, multiplied into `sample_weight`.

    Attributes
    ----------
    network_ : inkdigit.nn.Network
        The trained network, of whose weights `coefs_` and `intercepts_` are views.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = NetworkClassifier(dropout=0.1, random_state=0).fit(X[::2], y[::2])
    >>> classifier.score(X[1::2], y[1::2]) > 0.9
    True
    """

    _parameter_constraints: ClassVar = MLPClassifier._parameter_constraints | {
        "dropout": MLPClassifier._parameter_constraints["beta_1"],  # from 0 to under 1
        "class_weight": [dict, str, None],
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: int = 10,
        dropout: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.hidden_layer_sizes, self.activation = hidden_layer_sizes, activation
        self.solver, self.alpha, self.batch_size = solver, alpha, batch_size
        self.learning_rate, self.learning_rate_init = learning_rate, learning_rate_init
        self.power_t, self.max_iter, self.shuffle = power_t, max_iter, shuffle
        self.random_state, self.verbose, self.warm_start = random_state, verbose, warm_start
        self.momentum, self.nesterovs_momentum = momentum, nesterovs_momentum
        self.early_stopping, self.validation_fraction = early_stopping, validation_fraction
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon
        self.tol, self.n_iter_no_change = tol, n_iter_no_change
        self.dropout, self.class_weight = dropout, class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for `max_iter` epochs, or until the loss or validation score stalls."""
        fresh = not (self.warm_start and self.__sklearn_is_fitted__())
        rows = self._rows(X, y, sample_weight, None, fresh)
        if not fresh and not np.array_equal(unique_labels(y), self.classes_):
            raise ValueError("warm_start needs the same classes in y as in the last call to fit.")
        random = self._prepare(rows, fresh)
        if not fresh:
            self._descent.restart(self)
        self._descent.run(self, rows, random)
        return self._finish()

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one epoch. The first call must list all the `classes` that there will be."""
        fresh = not self.__sklearn_is_fitted__()
        if fresh and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if not (fresh or classes is None or np.array_equal(unique_labels(classes), self.classes_)):
            raise ValueError(f"classes must stay {self.classes_}, as on the first call.")
        if self.early_stopping or self.class_weight == "balanced":
            raise ValueError(
                "early_stopping and balanced class weights need all the data: use fit."
            )
        rows = self._rows(X, y, sample_weight, classes, fresh)
        random = self._prepare(rows, fresh)
        self._descent.run_one_epoch(self, rows, random)
        return self._finish()

    def predict(self, X: Any) -> np.ndarray:
        chances = self._chances(X)
        return self._binarizer.inverse_transform(chances, threshold=0.5)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, (samples, classes), in the order of `classes_`."""
        chances = self._chances(X)
        return np.hstack([1 - chances, chances]) if self.n_outputs_ == 1 else chances

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))

    @property
    def coefs_(self) -> list[np.ndarray]:
        return [layer["weights"] for layer in self.network_.weights if layer]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [layer["bias"] for layer in self.network_.weights if layer]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags

    def _rows(self, X: Any, y: Any, sample_weight: Any, classes: Any, fresh: bool) -> Rows:
        """The arguments of a fit, checked, and in the form that the engine takes."""
        self._validate_params()
        if self.solver == "lbfgs":
            raise ValueError("solver must be 'adam' or 'sgd'. For 'lbfgs', keep MLPClassifier.")
        X, y = validate_data(self, X, y, multi_output=True, reset=fresh, **FEATURES)
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        if fresh:
            self._binarizer = LabelBinarizer().fit(y if classes is None or y.ndim == 2 else classes)
            self.classes_ = self._binarizer.classes_
            many = self._binarizer.y_type_ == "multiclass"
            self.out_activation_ = "softmax" if many else "logistic"
        classes_were_given = not fresh or classes is not None
        if classes_were_given and y.ndim == 1 and not np.isin(y, self.classes_).all():
            raise ValueError(f"y has classes beyond {self.classes_}.")
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
        if self.class_weight is not None:
            weights = weights * self._class_weights(y)
        if not weights.any():
            raise ValueError("Every sample has a weight of zero.")
        if self.out_activation_ == "softmax":
            return Rows(X, np.searchsorted(self.classes_, y), weights)
        return Rows(X, self._binarizer.transform(y), weights)

    def _class_weights(self, y: np.ndarray) -> np.ndarray:
        if y.ndim == 2:
            raise ValueError("class_weight needs one class for each sample. Use sample_weight.")
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return weights[np.searchsorted(self.classes_, y)]

    def _prepare(self, rows: Rows, fresh: bool) -> np.random.RandomState:
        """Start a new network if need be. Returns what to draw the batches from."""
        random = check_random_state(self.random_state)
        if fresh:
            self.n_outputs_ = (
                len(self.classes_) if rows.targets.ndim == 1 else rows.targets.shape[1]
            )
            self.network_ = self._new_network(random)
            self.n_layers_ = len(self.coefs_) + 1
            seed = random.randint(2**31 - 1) if self.dropout else 0
            loss = nn.CrossEntropy() if rows.targets.ndim == 1 else nn.BinaryCrossEntropy()
            self._descent = Descent(self, self.network_, loss, seed)
        return random

    def _new_network(self, random: np.random.RandomState) -> nn.Network:
        after = ACTIVATIONS[self.activation] + [nn.Dropout(float(self.dropout))] * (
            self.dropout > 0
        )
        sizes = np.ravel(self.hidden_layer_sizes).tolist()
        hidden = [layer for size in sizes for layer in (nn.Dense(size), *after)]
        network = nn.Network([*hidden, nn.Dense(self.n_outputs_)], (self.n_features_in_,))
        for layer in filter(None, network.weights):  # Glorot and Bengio's start
            gain = 2 if self.activation == "logistic" else 6
            bound = np.sqrt(gain / sum(layer["weights"].shape))
            for array in layer["weights"], layer["bias"]:
                array[...] = random.uniform(-bound, bound, array.shape)
        return network

    def _finish(self) -> Self:
        descent, early = self._descent, self.early_stopping
        self.n_iter_, self.t_, self.loss_curve_ = descent.epochs, descent.samples, descent.losses
        self.loss_ = descent.losses[-1] if descent.losses else np.nan
        self.best_loss_ = None if early else -descent.best
        self.best_validation_score_ = descent.best if early else None
        self.validation_scores_ = descent.scores if early else None
        return self

    def _chances(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **FEATURES)
        scores = scores_of(self.network_, X).astype(np.float64)
        many = self.out_activation_ == "softmax"
        return special.softmax(scores, axis=1) if many else special.expit(scores)
