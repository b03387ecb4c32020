"""The report on a model."""

from logitlab.analysis.results import Results
from logitlab.report.page import Page


def model_page(results: Results) -> Page:
    return Page(results.source.title or "", [], {}, [])
