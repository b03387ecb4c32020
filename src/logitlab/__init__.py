"""An honest, readable logistic model from a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitlab.estimators import Logit, LogitCV, LogitRFECV
    from logitlab.model import Model

__all__ = ["Logit", "LogitCV", "LogitRFECV", "Model"]


def __getattr__(name: str) -> Any:
    # On demand, so that a stage does not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'logitlab' has no attribute {name!r}")
    return getattr(
        import_module("logitlab.model" if name == "Model" else "logitlab.estimators"), name
    )
