"""The files of a new project."""

from collections.abc import Mapping
from typing import Any

from logitlab.scaffold import vendoring
from logitlab.scaffold.editing import entries, with_value
from logitlab.scaffold.pipeline import new_pipeline
from logitlab.scaffold.repository import PYTHON
from logitlab.settings import SECTIONS, Settings, defaults, flattened, keys
from logitlab.settings.composing import folded
from logitlab.settings.files import read_yaml

README = """# {title}

A [DVC](https://dvc.org) pipeline that fits a logistic model with logitlab.
[reports/report.md](reports/report.md) has the findings, and `reports/model.json` the model.

```bash
pip install -r requirements.txt   # on Python {python}; with the logitlab in vendor/
dvc pull                          # the table, once there is a remote: dvc remote add -d, dvc push
dvc repro                         # writes reports/report.html
```

To change the model, edit `params.yaml`, run `dvc repro`, and see with `logitlab diff` whether it
got better. Then commit everything. `logitlab --help` lists the other commands.

After a merge with conflicts in `dvc.lock` or `reports/`, resolve any others first, and then run:

```bash
{merge}
```
"""
MERGE = (
    "dvc checkout --allow-missing && dvc repro && git add dvc.lock reports && git commit --no-edit"
)
COPIED = (".dvcignore", ".gitattributes", ".gitignore", "data/raw/README.md")


def clean_template() -> dict[str, str]:
    """In an editable install it is the checkout's, whose `params.yaml` may have been edited."""
    files = vendoring.template()
    text = files["params.yaml"]
    for name, entry in reversed(entries(text).items()):
        if "." not in name and name not in {*SECTIONS, *keys()}:
            text = text[: entry.start] + text[entry.line_end + 1 :]
    written = flattened(read_yaml(text, "params.yaml"))
    for key, value in defaults().items():
        if key not in written or written[key] != value:
            text = with_value(text, key, value)
    return files | {"params.yaml": text}


def new_files(
    template: dict[str, str], changes: Mapping[str, Any], settings: Settings, title: str
) -> dict[str, str | bytes]:
    """All but the table and the workflow. Of the data sets, only the chosen one comes along."""
    params = template["params.yaml"]
    for key, value in folded(changes).items():
        params = with_value(params, key, value)
    conf = [name for name in template if name.startswith("conf/") and "/dataset/" not in name]
    copied = [*COPIED, *conf, f"conf/dataset/{settings.dataset}.yaml"]
    return {
        **{name: template[name] for name in copied},
        "README.md": README.format(title=title, merge=MERGE, python=PYTHON),
        "params.yaml": params,
        "dvc.yaml": new_pipeline(template["dvc.yaml"], vendoring.wheel_name()),
        "requirements.txt": vendoring.requirements(settings.engine.kind == "dask"),
        vendoring.wheel_name(): vendoring.wheel(template),
        ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    }
