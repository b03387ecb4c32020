"""`logitlab.run`, from a script and from a notebook."""

import json
import pydoc
import sys

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from support import QUICK_SETTINGS, customers, shell, snapshot

import logitlab

SCRIPT = """
import signal, logitlab, pandas
handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
found = logitlab.run(pandas.read_csv("t.csv"), "Churn", {"reduce.tsne_rows": 100})
assert found.figures["importance"].width > 400
assert handlers == list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
print(found)
"""


def test_it_gives_what_the_command_writes(churn, tmp_path):
    found = logitlab.run(churn / "churn.csv", "churn", QUICK_SETTINGS)
    for name, metrics in found.metrics.items():
        assert metrics == json.loads((churn / f"reports/metrics/{name}.json").read_text())
    pd.testing.assert_frame_equal(
        found.tables["gains"], pd.read_csv(churn / "reports/tables/gains.csv")
    )
    pd.testing.assert_frame_equal(
        found.held_out, pd.read_csv(churn / "data/held_out/predictions.csv")
    )
    assert repr(found) in (churn / "said.txt").read_text()
    found.save(tmp_path / "saved")
    assert snapshot(tmp_path / "saved/reports") == snapshot(churn / "reports")
    from_frame = logitlab.run(customers(1200), "Churn", QUICK_SETTINGS)
    assert from_frame.metrics == found.metrics
    assert from_frame.model.effects == found.model.effects


def test_a_script_without_a_guard_leaves_no_file_and_no_handler(tmp_path):
    customers(200).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "script.py").write_text(SCRIPT)
    done = shell(sys.executable, "-W", "error::RuntimeWarning", "script.py", cwd=tmp_path)
    assert done.stdout.count("How good it is") == 1 and not done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "script.py"}


def test_a_notebook_shows_the_page_and_a_figure(tmp_path):
    customers(200).to_csv(tmp_path / "t.csv", index=False)
    sources = [
        "import logitlab\nfound = logitlab.run('t.csv', 'Churn')\nfound",
        "found.figures['effects']",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    (page,), (figure,) = (cell.outputs for cell in notebook.cells)
    assert (
        page.data["text/html"].startswith("<iframe") and "What drives it" in page.data["text/html"]
    )
    assert "image/png" in figure.data


def test_settings_may_be_dotted_or_by_section_and_the_frame_stays_as_it_was():
    table = customers(200)
    found = logitlab.run(
        table,
        "Churn",
        QUICK_SETTINGS
        | {"train": {"lambda": 7}, "data.derive": {"old": "age > 60"}, "data": {"drop": "age"}},
    )
    assert found.model.lam == 7 and "age" not in set(found.tables["importance"].effect)
    assert "old" in set(found.tables["mutual_information"].column)
    pd.testing.assert_frame_equal(table, customers(200))
    assert "settings" in pydoc.render_doc(logitlab.run)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train.lamda": 1}, "Did you mean 'train.lambda'"),
        ({"data.separator": ";"}, "data.separator"),
        ({"engine.kind": "dask"}, "Use the command"),
        ({"data.target": "age"}, "data.target"),
        ({"report.by": "town"}, "report.by names 'town'"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(settings, message):
    with pytest.raises(logitlab.UserError, match=message):
        logitlab.run(customers(100), "Churn", QUICK_SETTINGS | settings)
