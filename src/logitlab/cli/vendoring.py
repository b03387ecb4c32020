"""A new project carries the logitlab that made it, so that its CI installs just that version."""

import base64
import hashlib
import re
from importlib.metadata import distribution, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import logitlab
from logitlab.runner.project import Project

# The wheel's build takes these from the repository: see `force-include` in pyproject.toml.
TEMPLATE = [
    "dvc.yaml",
    "params.yaml",
    "conf",
    "data/raw/README.md",
    ".dvc/config",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    ".github/workflows/model.yml",
]


def write_requirements(folder: Path, template: Project) -> str:
    """Pins the libraries that are installed now, beside a wheel. Gives the wheel's path."""
    own = distribution("logitlab")
    wheel = f"vendor/logitlab-{own.version}-py3-none-any.whl"
    package, info = Path(logitlab.__file__).parent, f"logitlab-{own.version}.dist-info"
    content = {f"logitlab/{name}": data for name, data in _files(package, ["."]).items()}
    content |= {
        f"logitlab/project/{name}": data for name, data in _files(template.root, TEMPLATE).items()
    }
    content |= {
        f"{info}/{name}": (own.read_text(name) or "").encode()
        for name in ("METADATA", "WHEEL", "entry_points.txt")
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in content.items()]
    content[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    (folder / wheel).parent.mkdir()
    with ZipFile(folder / wheel, "w") as archive:
        for name, data in content.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    needed = [re.split(r"[^\w.-]", line)[0] for line in own.requires or [] if "extra" not in line]
    pins = [f"./{wheel}", *(f"{name}=={version(name)}" for name in needed)]
    (folder / "requirements.txt").write_text("\n".join(pins) + "\n", newline="")
    return wheel


def _files(root: Path, names: list[str]) -> dict[str, bytes]:
    found = (path for name in names for path in [root / name, *sorted((root / name).rglob("*"))])
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in found
        if path.is_file() and path.suffix != ".pyc"
    }


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
