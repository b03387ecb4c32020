"""The data sets that come with logitlab: bundled, generated or downloaded."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from logitlab.errors import UserError
from logitlab.settings import NO_TABLE, Data, Source
from logitlab.tables.formats import open_table, refuse_settings
from logitlab.tables.frames import from_frame
from logitlab.tables.grid import Grid


def _breast_cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    bunch = load_breast_cancer()
    names = [name.replace(" ", "_") for name in bunch.feature_names[:10]]
    frame = pd.DataFrame(bunch.data[:, :10], columns=[name.removeprefix("mean_") for name in names])
    return frame.assign(diagnosis=bunch.target_names[bunch.target])


def _digits() -> pd.DataFrame:
    from sklearn.datasets import load_digits

    bunch = load_digits()
    return pd.DataFrame(bunch.data, columns=bunch.feature_names).assign(digit=bunch.target)


# The generated sets have seeds of their own: `seed` changes the splits, and not the table.
def _toy_gaussian() -> pd.DataFrame:
    along, across = np.random.RandomState(0).normal(size=(2, 200))
    return pd.DataFrame({"x1": 2 * along, "x2": 1.2 * along + 0.6 * across}).round(4)


def _toy_ring() -> pd.DataFrame:
    random = np.random.RandomState(0)
    x1, x2 = random.uniform(-1, 1, size=(2, 200)).round(4)
    inside = np.hypot(x1, x2) + random.normal(0, 0.12, 200) < 0.75
    return pd.DataFrame({"x1": x1, "x2": x2, "inside": inside.astype(int)})


BUILT_IN: dict[str, Callable[[], pd.DataFrame]] = {
    "breast_cancer": _breast_cancer,
    "digits": _digits,
    "toy_gaussian": _toy_gaussian,
    "toy_ring": _toy_ring,
}


def open_source(source: Source, data: Data, dataset: str, most_cells: float | None) -> Grid:
    if source.built_in:
        refuse_settings(data, dataset, "sheet", "encoding", "separator", "header")
        return from_frame(BUILT_IN[source.built_in](), dataset)
    if not source.file and data.path == NO_TABLE:
        raise UserError(f"dataset={dataset} needs data.path, the file of your table.")
    path = fetch(source) if source.file else Path(data.path)
    return open_table(path, data, list(filter(None, [data.target, data.id])), most_cells)


def fetch(source: Source) -> Path:
    """The file, from under `LOGITLAB_DATA` or else by download, with its checksum verified."""
    assert source.file
    folder = os.environ.get("LOGITLAB_DATA")
    if found := sorted(Path(folder).rglob(source.file)) if folder else []:
        for path in found:
            if hashlib.sha256(path.read_bytes()).hexdigest() == source.sha256:
                return path
        raise UserError(f"{found[0]} does not have the SHA-256 checksum {source.sha256}.")
    import pooch

    cache = pooch.os_cache("logitlab")
    try:
        downloader = pooch.HTTPDownloader(timeout=20)
        return Path(
            pooch.retrieve(
                source.url, f"sha256:{source.sha256}", source.file, cache, downloader=downloader
            )
        )
    except ValueError:
        raise UserError(
            f"{source.url} does not have the SHA-256 checksum {source.sha256}."
        ) from None
    except OSError as error:
        raise UserError(
            f"{source.file} could not be downloaded ({type(error).__name__}). Get it from "
            f"{source.url} and put it in {cache}, or in a folder that LOGITLAB_DATA names."
        ) from None
