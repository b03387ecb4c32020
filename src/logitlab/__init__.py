"""An honest, readable logistic model from a table.

`run` gives the whole analysis, `Model` predicts from a saved `model.json`, and `AdditiveLogit`,
`Logit`, `LogitCV` and `LogitRFECV` are scikit-learn estimators.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitlab.api.analysis import Analysis, run
    from logitlab.api.evaluation import Evaluated
    from logitlab.errors import UserError
    from logitlab.estimators.additive import AdditiveLogit
    from logitlab.estimators.linear import Logit, LogitCV, LogitRFECV
    from logitlab.model import Model

__version__ = "0.2.0"
__all__ = [
    "AdditiveLogit",
    "Analysis",
    "Evaluated",
    "Logit",
    "LogitCV",
    "LogitRFECV",
    "Model",
    "UserError",
    "run",
]
_HOMES = {
    "AdditiveLogit": "estimators.additive",
    "Evaluated": "api.evaluation",
    "Model": "model",
    "UserError": "errors",
}


def __getattr__(name: str) -> Any:
    # On demand, so that a stage does not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'logitlab' has no attribute {name!r}")
    home = _HOMES.get(name, "estimators.linear" if name.startswith("Logit") else "api.analysis")
    return getattr(import_module(f"logitlab.{home}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
