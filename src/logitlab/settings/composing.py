"""The one place where settings are put together.

From the weakest: the defaults, the data set's file, `params.yaml`, presets, and overrides.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import (
    NO_TABLE,
    SECTIONS,
    Compute,
    Settings,
    defaults,
    flattened,
    keys,
    mapping_of,
    nested,
    takes_list,
    takes_names,
    unknown_key,
)
from logitlab.settings.files import PACKAGED, SWITCHES, read_text, read_yaml, used_by_stages


@dataclass(frozen=True)
class Conf:
    """The folder `conf/`, on disk or at a Git revision. The package's own stands behind it."""

    names: Callable[[str], Sequence[str]]  # of a group's files, without `.yaml`
    text: Callable[[str], str]  # of a path from the project's top folder

    @staticmethod
    def at(root: Path) -> Conf:
        return Conf(
            lambda group: sorted(path.stem for path in (root / "conf" / group).glob("*.yaml")),
            partial(read_text, root),
        )

    def option(self, group: str, name: object) -> dict[str, Any]:
        """A data set's or a preset's values, by dotted key."""
        homes = {stem: conf for conf in (Conf.at(PACKAGED), self) for stem in conf.names(group)}
        if (name := str(name)) not in homes:
            hint = suggestion(name, homes) if homes else "That folder has none."
            what = "dataset" if group == "dataset" else "preset"
            raise UserError(f"There is no {what} {name!r} in conf/{group}. {hint}")
        path = f"conf/{group}/{name}.yaml"
        if group == "dataset":
            return flattened(read_yaml(homes[name].text(path), path))
        values = read_yaml(homes[name].text(path), path, group)
        if "preset" in values or group in values:
            raise UserError(
                f"{path} must hold just keys of `{group}`: no `{group}:` above them, and no other "
                "preset."
            )
        return flattened({group: values})


def compose(params: Mapping[str, Any], changes: Mapping[str, Any], conf: Conf) -> Settings:
    """`params` and `changes` are by dotted key. A null defers to the data set or the default."""
    params = _without_users_sections(params, conf)
    chosen = {**params, **changes}
    entries = {key: chosen.pop(key) for key in changes if mapping_of(key)}
    for key in [key for key in chosen if key.endswith(".preset")]:
        if (name := chosen[key] if key in keys() else chosen.pop(key)) is None:
            continue
        preset = conf.option(key.removesuffix(".preset"), name)
        preset = {setting: value for setting, value in preset.items() if setting not in changes}
        if key not in changes:
            _refuse_rivals(params, preset, name)
        chosen |= preset
    chosen = _without_nulls(chosen)
    dataset = conf.option("dataset", chosen.get("dataset", "custom"))
    if chosen.get("features.learn"):
        dataset = {key: value for key, value in dataset.items() if not key.startswith("features.")}
    return resolve(dataset | chosen | entries)


def _without_users_sections(params: Mapping[str, Any], conf: Conf) -> Mapping[str, Any]:
    """A stage of the user's own may keep its settings in `params.yaml` too."""
    strangers = {key.partition(".")[0] for key in params} - {*SECTIONS, *keys()}
    if not strangers:
        return params
    theirs = used_by_stages(strangers, conf.text("dvc.yaml"))
    return {key: value for key, value in params.items() if key.partition(".")[0] not in theirs}


def _refuse_rivals(params: Mapping[str, Any], preset: Mapping[str, Any], name: str) -> None:
    """`dvc exp run -S` writes to `params.yaml`, so either value may be the one that is meant."""
    usual = defaults()
    for key, value in preset.items():
        if params.get(key) not in (None, usual.get(key), value):
            raise UserError(
                f"{key} is {params[key]!r} in params.yaml, and {value!r} in the preset {name}. "
                f"Take it out of the preset, or set {key}=null to use the preset's."
            )


def resolve(given: Mapping[str, Any]) -> Settings:
    """From values by dotted key, and the defaults."""
    values = {key: _normal(key, value) for key, value in _without_nulls(folded(given)).items()}
    if unknown := [key for key in values if key not in keys() and not key.startswith("source.")]:
        raise UserError(unknown_key(unknown[0]))
    try:
        settings = msgspec.convert(nested(values), Settings)
    except msgspec.ValidationError as error:
        raise UserError(_explain(str(error), values)) from None
    if settings.engine.address:
        settings = replace(settings, engine=replace(settings.engine, kind="dask"))
    if settings.features.learn is None:
        settings = replace(
            settings, features=replace(settings.features, learn=not _plain(settings))
        )
    _check_together(settings)
    return settings


def folded(given: Mapping[str, Any]) -> dict[str, Any]:
    """An entry such as `data.derive.rate` joins the others of its setting, or if null leaves."""
    values = {key: value for key, value in given.items() if not mapping_of(key)}
    for key, value in given.items():
        if setting := mapping_of(key):
            others = values.get(setting) or {}
            others = others if isinstance(others, Mapping) else {"*": others}
            values[setting] = {**others, key.removeprefix(f"{setting}."): value}
    return {
        key: _without_nulls(value) if isinstance(value, Mapping) else value
        for key, value in values.items()
    }


def _without_nulls(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _normal(key: str, value: Any) -> Any:
    """Names are text, even where Python was given `1`; and one name will do for a list."""
    if key in SWITCHES and isinstance(value, int):
        return value
    if key == "data.missing" and isinstance(value, Mapping):
        return {str(name): _normal(key, marks) for name, marks in value.items()}
    if takes_list(key) and isinstance(value, str | int | float):
        value = [value]
    return _texts(value) if takes_names(key) else getattr(value, "tolist", lambda: value)()


def _texts(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _texts(member) for name, member in value.items()}
    is_list = hasattr(value, "__iter__") and not isinstance(value, str)
    return list(map(_texts, value)) if is_list else str(value)


def _explain(problem: str, values: dict[str, Any]) -> str:
    cause, _, place = problem.partition(" - at `$.")
    key = re.sub(r"\[.*|`", "", place)
    if "enum" in cause:
        wrong = cause.rpartition(" ")[2].strip("'")
        cause = suggestion(wrong, re.findall(r"'(.*?)'", str(keys().get(key))))
    elif key == "train.threshold":
        cause = "Give a probability, a share of the rows such as 10%, f1, balanced_accuracy or cost"
    elif key == "features.pairs":
        cause = "Give a number, or a list of pairs such as [[age,sex]]"
    return f"{key} cannot be {values.get(key)!r}. {cause.replace('`', '').rstrip('.')}."


def _plain(settings: Settings) -> list[str]:
    """The settings at hand that only the plain model has."""
    features, train = settings.features, settings.train
    plain_only = {
        "features.degree above 1": features.degree > 1,
        "features.scale=false": not features.scale,
        "train.l1_ratio above 0": train.l1_ratio > 0,
        f"train.solver={train.solver}": train.solver != "newton",
    }
    return [name for name, is_set in plain_only.items() if is_set]


def _check_together(settings: Settings) -> None:
    data, features = settings.data, settings.features
    train, engine = settings.train, settings.engine
    is_custom = not (settings.source.built_in or settings.source.file)
    is_bounded = features.rising or features.falling
    faults = [
        (
            data.path != NO_TABLE and not is_custom,
            f"data.path is set, but dataset is {settings.dataset}. Set dataset=custom to read it.",
        ),
        (
            settings.split.group and settings.split.time,
            "split.group and split.time cannot both hold: a group that spans a cut in time would "
            "be on both sides of it. Keep the one that matches how the model will be used.",
        ),
        (data.weight_kind and not data.weight, "data.weight_kind needs data.weight."),
        (data.positive and not data.target, "data.positive needs data.target."),
        (
            train.l1_ratio and train.solver != "newton",
            f"train.solver={train.solver} has no lasso. Use train.solver=newton.",
        ),
        (
            engine.kind == "dask" and train.solver == "sklearn",
            "train.solver=sklearn needs the table in memory, so it cannot run on engine.kind=dask.",
        ),
        (
            engine.workers and engine.address,
            "engine.workers cannot change the cluster at engine.address. Leave one out.",
        ),
        (
            engine.kind == "local" and (engine.workers or engine.timeout != Compute().timeout),
            "engine.workers and engine.timeout are for a cluster. Set engine.kind=dask, or leave "
            "them out.",
        ),
        (
            features.learn and _plain(settings),
            f"Only the plain model has {listing(_plain(settings))}. Set features.learn=false.",
        ),
        (
            not features.learn and isinstance(features.pairs, int) and features.pairs,
            "Only the learned model looks for pairs. Name them, as in features.pairs=[[a,b]], or "
            "set features.learn=true.",
        ),
        (
            is_bounded and (features.degree > 1 or train.l1_ratio or train.solver != "newton"),
            "features.rising and features.falling need features.degree=1, train.l1_ratio=0 and "
            "train.solver=newton.",
        ),
    ]
    for fault, message in faults:
        if fault:
            raise UserError(message)
