"""Records on disk: their files under `reports/`, and whole under `data/` for the next stage."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from logitlab import records
from logitlab.analysis.files import Files, plain
from logitlab.analysis.workspace import SKIPPED, Result, Workspace
from logitlab.errors import UserError
from logitlab.runner.project import STAGES
from logitlab.tables.writing import Format, small_csv

FOLDERS = dict(
    zip(
        ("Preparation", "Mapped", "Trained", "Swept", "Selected", "Reduced"),
        STAGES.values(),
        strict=False,
    )
)
# More rows than a spreadsheet opens are written as Parquet.
MOST_CSV_ROWS = 1_000_000


@dataclass
class Relay(Workspace):
    """For one stage in a process of its own. It loads from `root`, and saves to `made`."""

    root: Path = field(default_factory=Path)
    made: Path = field(default_factory=Path)

    def load[T](self, kind: type[T]) -> T:
        if kind not in self.records:
            path = self.root / _record_file(kind)
            if not path.exists():
                raise UserError(
                    f"{_record_file(kind)} is missing. Run the earlier stages first, with `dvc "
                    "repro`."
                )
            self.records[kind] = records.decode(kind, path.read_bytes())
        return super().load(kind)

    def save(self, record: Result) -> None:
        super().save(record)
        write_files(record.files(), self.made / "reports")
        if type(record).__name__ in FOLDERS:
            (self.made / _record_file(type(record))).write_bytes(records.encode(record))


def _record_file(kind: type) -> str:
    return f"data/{FOLDERS[kind.__name__]}/result.msgpack"


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        if not isinstance(content, bytes):
            is_table = name.endswith(".csv")
            content = (
                small_csv(content)
                if is_table
                else (json.dumps(plain(content, 17), indent=2) + "\n").encode()
            )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_predictions(workspace: Workspace, root: Path) -> None:
    if workspace.predictions:
        suffix = "csv" if workspace.dataset.prepared.rows <= MOST_CSV_ROWS else "parquet"
        (path := root / f"data/held_out/predictions.{suffix}").parent.mkdir(
            parents=True, exist_ok=True
        )
        form = Format(path)
        with path.open("wb") as file:
            form.write(workspace.predictions.map(form.encode).each(), file)


def placeholders(outputs: dict[str, dict[str, Any]]) -> Files:
    """DVC wants every output, so without labels each says that there is nothing in it."""
    files: Files = {}
    for name, options in outputs.items():
        if name.endswith(".csv"):
            files[name] = {options[axis]: [0] for axis in "xy" if axis in options} or {
                "skipped": [SKIPPED]
            }
        elif name.endswith(".json"):
            files[name] = (
                {"format_version": 2, "skipped": SKIPPED}
                if name.endswith("model.json")
                else {"skipped": True}
            )
    return files


def write_run(workspace: Workspace, root: Path) -> None:
    """All its records. `root` may lie in a Git repository, which must not pick up anyone's rows."""
    for record in workspace.records.values():
        write_files(record.files(), root / "reports")
    write_predictions(workspace, root)
    for folder in [*root.glob("data/*"), *root.glob("reports/figures")]:
        (folder / ".gitignore").write_bytes(b"*\n")
    if (root / "reports/report.html").exists():
        (root / "reports/.gitignore").write_bytes(b"/report.html\n")
