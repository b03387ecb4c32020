"""Results are made in a scratch folder, and moved into place only once they are whole."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from logitlab.errors import UserError

OWN = ".logitlab"


@contextmanager
def scratch(root: Path, name: str) -> Iterator[Path]:
    """An empty folder on the same disk as `root`. What a killed run left there goes first."""
    folder = root.absolute() / OWN / name
    with ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            (folder.parent / ".gitignore").write_bytes(b"*\n")
            stack.enter_context(FileLock(folder.with_suffix(".lock")).acquire(blocking=False))
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        except Timeout:
            raise UserError(
                f"Another logitlab is writing to {root}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            raise UserError(
                f"Nothing can be written to {folder.parent} ({error.strerror}). Choose another "
                "folder."
            ) from None
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """On a thread of their own, which Ctrl-C does not stop half way."""
    for _, place in moves:
        place.parent.mkdir(parents=True, exist_ok=True)
    for folder in {path.parent for move in moves for path in move}:
        if not os.access(folder, os.W_OK):
            raise UserError(f"{folder} is read-only, so nothing was changed.")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [path.replace(place) for path, place in moves]).result()


def replace_declared(made: Path, root: Path, outputs: Iterable[str]) -> None:
    """For a stage's outputs in `dvc.yaml`, which belong to the pipeline."""
    moves = []
    for number, name in enumerate(outputs):
        moves += [(root / name, made / f"old-{number}")] * (root / name).is_dir() + [
            (made / name, root / name)
        ]
    move_all(moves)


@contextmanager
def whole_or_nothing(path: Path | None, inputs: Sequence[Path] = ()) -> Iterator[BinaryIO]:
    """One file, or standard output. It is never one of the `inputs`."""
    if not path:
        yield sys.stdout.buffer
    elif path.exists() and any(map(path.samefile, filter(Path.exists, inputs))):
        raise UserError(f"--out would overwrite {path}, which is an input.")
    elif path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
    else:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        partial = path.resolve().with_name(f"{OWN}-{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            move_all([(partial, path.resolve())])
        finally:
            partial.unlink(missing_ok=True)


class Manifest:
    """The files that earlier runs wrote under `root`: the only ones to replace or remove."""

    def __init__(self, root: Path, kind: str = "written") -> None:
        self._root, self._path, self._written = root, root / OWN / f"{kind}.json", set[str]()
        with suppress(FileNotFoundError, ValueError):  # a lost list only makes us more careful
            self._written = set(json.loads(self._path.read_bytes()))

    def refuse_others(self, names: Iterable[str]) -> None:
        for name in names:
            path = self._root / name
            taken = name not in self._written and (path.is_file() or path.is_symlink())
            if blocking := path if taken else next(filter(Path.is_file, path.parents), None):
                raise UserError(
                    f"{blocking} is in the way, and logitlab has no record of writing it. Move "
                    "it, or choose another folder with --out."
                )

    def replace_all(self, made: Path) -> None:
        files = sorted(
            path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file()
        )
        # The user may have a .gitignore of their own.
        names = [
            name
            for name in files
            if name in self._written
            or not (name.endswith(".gitignore") and (self._root / name).exists())
        ]
        self.refuse_others(names)
        # All that needs room on the disk comes before the first old file goes.
        (made / "both").write_text(json.dumps(sorted(self._written | set(names))), "utf-8")
        (made / "new").write_text(json.dumps(names), "utf-8")
        gone = [
            self._root / name
            for name in self._written - set(names)
            if (self._root / name).is_file()
        ]
        move_all(
            [
                (made / "both", self._path),
                *((path, made / "old") for path in gone),
                *((made / name, self._root / name) for name in names),
                (made / "new", self._path),
            ]
        )


@contextmanager
def results_in(folder: Path, expected: Iterable[str] = (), kind: str = "written") -> Iterator[Path]:
    """A scratch folder, whose files then replace those that the last such run left in `folder`."""
    with scratch(folder, "run") as made:
        manifest = Manifest(folder, kind)
        manifest.refuse_others(expected)
        yield made
        manifest.replace_all(made)
