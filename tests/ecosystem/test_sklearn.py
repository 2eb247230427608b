import gc
import pickle
import warnings
import weakref

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from inkdigit.sklearn import NetworkClassifier, rows

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, DIGITS = load_digits(return_X_y=True)
X, DIGITS = X[:450] / 16, DIGITS[:450]
TARGETS = {
    "numbers": DIGITS * 10 - 3,
    "two words": np.where(DIGITS % 2, "odd", "even"),
    "several at once": np.column_stack([DIGITS % 2, DIGITS > 4, DIGITS == 7]),
}


def assert_alike(ours, theirs):
    assert (ours.n_iter_, ours.t_, ours.n_layers_) == (theirs.n_iter_, theirs.t_, theirs.n_layers_)
    np.testing.assert_allclose(ours.loss_curve_, theirs.loss_curve_, rtol=2e-3)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)
    np.testing.assert_allclose(ours.coefs_[-1], theirs.coefs_[-1], atol=2e-3)
    assert np.mean(ours.predict(X) == theirs.predict(X)) > 0.99


def test_it_passes_every_estimator_check():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(NetworkClassifier(), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 55


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"alpha": 0.5, "batch_size": 64, "activation": "tanh", "hidden_layer_sizes": (17, 9)},
        {"batch_size": 450, "activation": "identity", "alpha": 3, "beta_1": 0.5, "epsilon": 1e-3},
        {"solver": "sgd", "learning_rate_init": 0.1, "alpha": 0.5, "activation": "logistic"},
        {"solver": "sgd", "learning_rate_init": 0.05, "nesterovs_momentum": False, "momentum": 0.5},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.1, "shuffle": False},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.5, "n_iter_no_change": 1},
        {"tol": 0.5, "n_iter_no_change": 2, "hidden_layer_sizes": 20},
        {"early_stopping": True, "n_iter_no_change": 2, "hidden_layer_sizes": ()},
    ],
    ids=str,
)
def test_the_same_settings_give_the_same_network(settings, target):
    settings = {"max_iter": 8, "random_state": 1} | settings
    ours, theirs = (
        kind(**settings).fit(X, TARGETS[target]) for kind in (NetworkClassifier, MLPClassifier)
    )
    assert_alike(ours, theirs)
    assert ours.validation_scores_ == pytest.approx(theirs.validation_scores_)


def test_partial_fit_matches_and_survives_pickling():
    ours, theirs = NetworkClassifier(random_state=0), MLPClassifier(random_state=0)
    for part in np.array_split(np.argsort(DIGITS), 4) * 2:
        ours = pickle.loads(pickle.dumps(ours))
        for each in ours, theirs:
            each.partial_fit(X[part], DIGITS[part], classes=range(10))
    assert_alike(ours, theirs)
    with pytest.raises(ValueError, match="classes"):
        ours.partial_fit(X[:1], [11])


def test_a_warm_start_goes_on():
    ours, theirs = (
        kind(random_state=0, max_iter=3, warm_start=True).fit(X, DIGITS).fit(X, DIGITS)
        for kind in (NetworkClassifier, MLPClassifier)
    )
    assert_alike(ours, theirs)


def test_bytes_and_sparse_matrices_are_numbers_like_any_other(monkeypatch):
    def chances(features):
        classifier = NetworkClassifier(random_state=0, max_iter=3, batch_size=32)
        return classifier.fit(features, DIGITS).predict_proba(features)

    monkeypatch.setattr(rows, "DENSE_VALUES", 100 * 64)
    for features in (X * 16).astype(np.uint8), sparse.coo_array(X * 16):
        np.testing.assert_allclose(chances(features), chances(X * 16), atol=1e-3)


def test_class_weights_are_sample_weights_and_rescue_a_rare_class():
    features, rare = make_classification(2000, weights=[0.95], class_sep=0.6, random_state=0)

    def fitted(sample_weight=None, **settings):
        classifier = NetworkClassifier(8, max_iter=30, random_state=0, **settings)
        return classifier.fit(features, rare, sample_weight)

    assert fitted(class_weight={1: 9}).loss_curve_ == fitted(1 + 8 * rare).loss_curve_
    assert fitted().predict(features[rare == 1]).mean() < 0.3
    assert fitted(class_weight="balanced").predict(features[rare == 1]).mean() > 0.6


def test_dropout_acts_only_in_training_and_follows_the_seed():
    plain, dropped, again = (
        NetworkClassifier(dropout=rate, random_state=0, max_iter=40).fit(X, DIGITS)
        for rate in (0, 0.5, 0.5)
    )
    assert dropped.loss_ > 1.3 * plain.loss_
    assert np.array_equal(dropped.predict_proba(X), again.predict_proba(X))
    assert dropped.score(X, DIGITS) > 0.9


def test_a_fitted_classifier_lets_go_of_the_features():
    features = X.astype(np.float32)
    classifier, reference = (
        NetworkClassifier(max_iter=2).fit(features, DIGITS),
        weakref.ref(features),
    )
    del features
    gc.collect()
    assert reference() is None
    assert classifier.partial_fit(X, DIGITS).t_ == 3 * len(X)


def test_in_a_pipeline_in_a_parallel_grid_search():
    pipeline = make_pipeline(StandardScaler(), NetworkClassifier(random_state=0))
    grid = {"networkclassifier__learning_rate_init": [1e-6, 1e-2]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(*load_iris(return_X_y=True))
    assert list(search.best_params_.values()) == [1e-2]
    assert search.best_score_ > 0.93


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solver": "lbfgs"}, "keep MLPClassifier"),
        ({"dropout": 1}, "dropout"),
        ({"class_weight": "even"}, "class_weight"),
        ({"hidden_layer_sizes": (5, 0)}, "units"),
        ({"solver": "sgd", "learning_rate_init": 1e12}, "diverged"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        NetworkClassifier(**settings).fit(X, DIGITS)
