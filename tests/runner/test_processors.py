"""Another processor sums in another order. The tracked files must not show it."""

import platform
import sys

import pytest
from support import ROOT, shell, snapshot

# The plain model on categories alone, whose rows tie, and a learned one with curves and a pair.
RUNS = """
import sys
from pathlib import Path
from support import QUICK_SETTINGS, visits, worked
from threadpoolctl import threadpool_info
from logitlab.runner.saving import write_files

table = visits(703).drop(columns=["tier", "zone"])
plain = {"features.learn": False, "data.keep": ["ward", "urgent", "band"],
         "data.derive": {"band": "floor(hours / 3)"}}
for name, settings in {"plain": plain, "learned": {}}.items():
    *results, publication = worked(
        table, "y", QUICK_SETTINGS | settings | {"reduce.tsne_rows": 0}
    ).records.values()
    for result in results:
        write_files(result.files(), Path(sys.argv[1], name))
    Path(sys.argv[1], name, "findings.txt").write_text(publication.page.text(), "utf-8")
print(sorted({pool.get("architecture", "") for pool in threadpool_info()}))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernels are named for x86")
def test_another_processor_leaves_the_tree_clean(tmp_path):
    older = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    kernels = {
        shell(sys.executable, "-c", RUNS, tmp_path / name, cwd=ROOT / "tests", env=env).stdout
        for name, env in {"here": {}, "older": older}.items()
    }
    if len(kernels) == 1:
        pytest.skip("this BLAS offers no other kernel")
    here, there = snapshot(tmp_path / "here"), snapshot(tmp_path / "older")
    assert {"learned/model.json", "plain/metrics/train.json"} <= set(here)
    assert [name for name in here if here[name] != there[name]] == []
