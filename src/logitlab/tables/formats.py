"""Which reader a file goes to. A new format needs a module that gives a `Grid`, and a line here."""

from collections.abc import Collection
from pathlib import Path

from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables import parquet
from logitlab.tables.grid import Grid

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Each with the call of Python that loads it.
FOREIGN = {
    ".sav": ("an SPSS file", "pandas.read_spss(FILE)"),
    ".zsav": ("an SPSS file", "pandas.read_spss(FILE)"),
    ".dta": ("a Stata file", "pandas.read_stata(FILE)"),
    ".sas7bdat": ("a SAS file", "pandas.read_sas(FILE)"),
    ".xpt": ("a SAS transport file", "pandas.read_sas(FILE)"),
    ".arff": ("an ARFF file", "pandas.DataFrame(scipy.io.arff.loadarff(FILE)[0])"),
    ".json": ("JSON", "pandas.read_json(FILE)"),
    ".jsonl": ("JSON lines", "pandas.read_json(FILE, lines=True)"),
    ".ndjson": ("JSON lines", "pandas.read_json(FILE, lines=True)"),
    ".feather": ("a Feather file", "pandas.read_feather(FILE)"),
    ".arrow": ("an Arrow file", "pandas.read_feather(FILE)"),
    ".orc": ("an ORC file", "pandas.read_orc(FILE)"),
    ".rds": ("a file of R", "pyreadr.read_r(FILE)[None]"),
    ".zip": ("a zip archive", "pandas.read_csv(FILE)"),
}


def open_table(
    path: Path,
    data: Data,
    wanted: Collection[str],
    most_cells: float | None,
    likely_encoding: str | None = None,
) -> Grid:
    """`most_cells` is the limit in memory, or None on an engine that holds no table."""
    if not path.exists():
        raise UserError(f"There is no file {path}.")
    path, suffix = path.absolute(), Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir() or suffix in parquet.SUFFIXES:
        refuse_settings(data, path.name, "sheet", "encoding", "separator", "header")
        return parquet.read_parquet(path, most_cells)
    if suffix in FOREIGN:
        raise UserError(
            f"{path.name} is {FOREIGN[suffix][0]}, which logitlab does not read. Convert it in "
            f'Python: {FOREIGN[suffix][1]}.to_csv("table.csv", index=False)'
        )
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    # The readers' libraries take a while to load.
    if suffix in WORKBOOKS:
        from logitlab.tables.workbook import read_workbook

        refuse_settings(data, path.name, "encoding", "separator")
        if most_cells is None:
            raise UserError(f"engine.kind=dask reads Parquet and delimited text, not {path.name}.")
        return read_workbook(path, data, wanted)
    from logitlab.tables.text import read_text, too_large

    refuse_settings(data, path.name, "sheet")
    most_bytes = None if most_cells is None else int(8 * most_cells)
    if most_bytes and path.stat().st_size > most_bytes:
        raise too_large(path.name, most_bytes)
    return read_text(path, data, wanted, most_bytes, likely_encoding)


def refuse_settings(data: Data, table: str, *names: str) -> None:
    for name in names:
        if getattr(data, name) is not None:
            raise UserError(f"data.{name} does not apply to {table}. Leave it out.")
