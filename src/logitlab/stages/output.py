"""Results are made in a scratch folder, and moved into place only once they are whole."""

import json
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from logitlab.errors import UserError

OWN = ".logitlab"


@contextmanager
def scratch(root: Path, name: str) -> Iterator[Path]:
    """An empty folder on the same disk as `root`. What a killed run left there goes first."""
    own = root / OWN
    own.mkdir(parents=True, exist_ok=True)
    (own / ".gitignore").write_text("*\n")
    try:
        lock = FileLock(own / f"{name}.lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another logitlab is writing to {root}. Wait for it, or choose another folder."
        ) from None
    with lock:
        shutil.rmtree(folder := own / name, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder.absolute()
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = {each: signal.signal(each, signal.SIG_IGN) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def replace_declared(made: Path, root: Path, outputs: Iterable[str]) -> None:
    """For a stage's outputs in `dvc.yaml`, which belong to the pipeline."""
    with _uninterrupted():
        for number, name in enumerate(outputs):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if (root / name).is_dir():
                (root / name).rename(made / f"old-{number}")
            (made / name).replace(root / name)


class Manifest:
    """The files that earlier runs wrote under `root`: the only ones to replace or remove."""

    def __init__(self, root: Path) -> None:
        self._root, self._path = root, root / OWN / "written.json"
        self._written = set(json.loads(self._path.read_bytes())) if self._path.exists() else set()

    def refuse_others(self, names: Iterable[str]) -> None:
        for name in names:
            path = self._root / name
            taken = name not in self._written and (path.is_file() or path.is_symlink())
            blocking = path if taken else next(filter(Path.is_file, path.parents), None)
            if blocking:
                raise UserError(
                    f"{blocking} is in the way, and `logitlab run` did not write it. Move it, "
                    "or choose another folder with --out."
                )

    def replace_all(self, made: Path) -> None:
        names = sorted(
            path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file()
        )
        # The user may have a .gitignore of their own.
        names = [
            name
            for name in names
            if name in self._written
            or not (name.endswith(".gitignore") and (self._root / name).exists())
        ]
        self.refuse_others(names)
        # All that needs room on the disk comes before the first old file goes.
        for name in names:
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        (made / "both").write_text(json.dumps(sorted(self._written | set(names))))
        (made / "new").write_text(json.dumps(names))
        with _uninterrupted():
            (made / "both").replace(self._path)
            for name in self._written - set(names):
                (self._root / name).unlink(missing_ok=True)
            for name in names:
                (made / name).replace(self._root / name)
            (made / "new").replace(self._path)
