"""The engine as a scikit-learn estimator."""

from inkdigit.extras import needs_extra

with needs_extra("sklearn"):
    from inkdigit.sklearn.classifier import NetworkClassifier

__all__ = ["NetworkClassifier"]
