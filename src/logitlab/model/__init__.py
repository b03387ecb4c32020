"""The shipped model: its effects as tables, its file, and predictions from it."""

from logitlab.model.model import Model

__all__ = ["Model"]
