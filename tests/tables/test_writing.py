import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logitlab.tables.words import Words
from logitlab.tables.writing import Format, small_csv

TEXTS = ["=1+1", "@cmd", " -x", "-1.5", 'a,"b"\nc', "<script>|$x$", "東京"]
INERT = ["'=1+1", "'@cmd", "' -x", *TEXTS[3:]]


def test_a_small_table_keeps_text_as_text():
    frame = pd.read_csv(io.BytesIO(small_csv({"=name": TEXTS, "n": [-1] * 7})), dtype=str)
    assert frame.to_dict("list") == {"'=name": INERT, "n": ["-1"] * 7}


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet"])
def test_pieces_make_one_file_of_the_suffixs_format(name, tmp_path):
    form, path = Format(Path(name)), tmp_path / name
    with path.open("wb") as file:
        form.write([form.encode({"text": Words.of(TEXTS), "n": np.arange(7.0)})] * 2, file)
    if name == "t.parquet":
        frame, expected = pd.read_parquet(path), TEXTS
    else:
        frame, expected = pd.read_csv(path, sep="\t" if name == "t.tsv" else ","), INERT
    assert frame.to_dict("list") == {"text": expected * 2, "n": [*range(7)] * 2}
