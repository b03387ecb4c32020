"""A project carries the logitlab that made it, so that its CI installs just that version."""

import base64
import hashlib
import io
import re
from importlib.metadata import distribution, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import logitlab
from logitlab.errors import UserError
from logitlab.settings.files import PACKAGED

# The wheel's build takes these from the repository: see `force-include` in pyproject.toml.
TEMPLATE = [
    "dvc.yaml",
    "params.yaml",
    "conf",
    "data/raw/README.md",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    ".github/workflows/model.yml",
]
IN_WHEEL = "logitlab/project/"


def wheel_name(release: str | None = logitlab.__version__) -> str:
    return f"vendor/logitlab-{release}-py3-none-any.whl"


def template() -> dict[str, str]:
    """The text of each file that a project is made from."""
    return {name: _decoded(content) for name, content in _files(PACKAGED, TEMPLATE).items()}


def template_in(wheel: Path) -> dict[str, str]:
    """As it was in another version."""
    with ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.startswith(IN_WHEEL)]
        return {name.removeprefix(IN_WHEEL): _decoded(archive.read(name)) for name in names}


def wheel(project_files: dict[str, str]) -> bytes:
    """Of the installed code. The same code gives the same bytes."""
    installed, info = distribution("logitlab"), f"logitlab-{logitlab.__version__}.dist-info"
    code = _files(Path(logitlab.__file__).parent, ["."])
    content = {f"logitlab/{name}": data for name, data in code.items()}
    content |= {IN_WHEEL + name: text.encode() for name, text in project_files.items()}
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        content[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    record = [
        f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in sorted(content.items())
    ]
    content[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in sorted(content.items()):
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return packed.getvalue()


def requirements(with_dask: bool, existing: str = "") -> str:
    """Pins the libraries that are installed now. Other `existing` lines stay."""
    declared = distribution("logitlab").requires or []
    wanted = [
        re.split(r"[<>=!~; ]", line)[0]
        for line in declared
        if "extra" not in line or (with_dask and re.search(r"extra == .dask", line))
    ]
    try:
        pins = {_package(name): f"{name}=={version(_package(name))}" for name in wanted}
    except ModuleNotFoundError as error:
        raise UserError(f"The project needs {error.name}, so install it first.") from None
    lines = []
    for line in (existing or f"./{wheel_name()}").splitlines():
        requirement, *comment = re.split(r"(?=\s#)", line, maxsplit=1)
        lines.append(pins.pop(_package(line), requirement) + "".join(comment))
    return "\n".join([*lines, *pins.values(), ""])


def _package(requirement: str) -> str:
    return re.sub(r"[._]", "-", re.split(r"[^\w.-]", requirement)[0].lower())


def _files(root: Path, names: list[str]) -> dict[str, bytes]:
    paths = (path for name in names for path in [root / name, *sorted((root / name).rglob("*"))])
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _decoded(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
