"""New rows mean what the training file's rows meant, however few they are."""

import numpy as np
import pandas as pd
import pytest
from support import prepared

from logitlab.blocks import Threads
from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables.frames import read_frame
from logitlab.tables.rereading import Precedent
from logitlab.tables.words import Words

RANDOM = np.random.default_rng(0)
AMOUNTS = RANDOM.uniform(2, 9, 80).round(2)
DAYS = pd.date_range("2022-01-01", periods=80, freq="5D")
COMMAS = [str(amount).replace(".", ",") for amount in AMOUNTS]
PERCENTAGES = [f"{amount}%" for amount in AMOUNTS]
OCTOBER_8 = pd.Timestamp("2022-10-08").timestamp()


@pytest.fixture
def reread(tmp_path):
    def values(trained, new, form, encoding="utf-8", new_encoding="utf-8"):
        pd.DataFrame({"x": trained, "y": [0, 1] * 40}).to_csv(
            path := tmp_path / "old.csv", sep=";", index=False, encoding=encoding
        )
        schema = prepared(path).prepared.schema
        frame, path = pd.DataFrame({"x": new, "other": 1}), tmp_path / f"new.{form}"
        if form == "frame":
            cells = read_frame(frame, schema.inputs)["x"]
        else:
            if form == "csv":
                frame.to_csv(path, index=False, encoding=new_encoding)
            else:
                (frame.to_excel if form == "xlsx" else frame.to_parquet)(path, index=False)
            precedent = Precedent(schema.columns, schema.layout, "y", ["0", "1"])
            table = precedent.open(path, Data(), 1e6, Threads())
            cells = next(table.runs(table.as_before(schema.inputs)).each()).frame["x"]
        return cells.strings() if isinstance(cells, Words) else cells.tolist()

    return values


@pytest.mark.parametrize("form", ["xlsx", "parquet", "frame"])
def test_a_typed_number_is_not_parsed_again(form, reread):
    assert reread(COMMAS, [2.234, 2.157], form) == [2.234, 2.157]
    assert reread(COMMAS, [2.234, "n/a"], form.replace("parquet", "frame"))[0] == 2.234


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        (COMMAS, ["2,234"], [2.234]),
        (PERCENTAGES, ["7.5%"], [7.5]),
        (PERCENTAGES, [7.5], [7.5]),
        (AMOUNTS, ["7.5%"], [7.5]),
        ([f"{amount} kg" for amount in AMOUNTS], [7.5], [7.5]),
        (DAYS.strftime("%d/%m/%Y"), ["08/10/2022"], [OCTOBER_8]),
        (DAYS.strftime("%m/%d/%Y"), ["10/08/2022"], [OCTOBER_8]),
        (DAYS, [44842], [OCTOBER_8]),
    ],
)
def test_the_training_file_settles_what_one_row_cannot(trained, new, expected, form, reread):
    assert reread(trained, new, form) == expected


@pytest.mark.parametrize("form", ["csv", "frame"])
@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ([f"{amount} kg" for amount in AMOUNTS], ["7.5 lb"], "is not in 'kg'"),
        (AMOUNTS, ["7.5 lb"], "is not a finite number"),
        (DAYS, ["08/10/2022"], r"data\.dayfirst"),
    ],
)
def test_another_scale_is_a_question(trained, new, message, form, reread):
    with pytest.raises(UserError, match=f"column 'x'.*{message}"):
        reread(trained, new, form)


@pytest.mark.parametrize("new_encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_short_file_is_in_the_training_files_code_page_or_in_unicode(new_encoding, reread):
    towns = ["Tromsø", "Bodø", "Ålesund", "Bergen"] * 20
    assert reread(towns, ["Tromsø"], "csv", "cp1252", new_encoding) == ["Tromsø"]
