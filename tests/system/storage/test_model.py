"""Checks the Spin models of collection, of moving a copy and of repack.

Each rule holds, and each weaker one loses data.
"""

import shutil
import subprocess

import pytest
from node import ROOT

WEAKER_RULES = [
    ("gc.pml", "UNCHANGED"),
    ("gc.pml", "NO_REFUSAL"),
    ("gc.pml", "LAZY_ANCHOR"),
    ("gc.pml", "BLIND_COPY"),
    ("move.pml", "PROBE"),
    ("move.pml", "FENCE_ONLY"),
    ("move.pml", "NO_RECHECK"),
    ("repack.pml", "NO_VERIFY"),
    ("repack.pml", "DROP_FIRST"),
    ("repack.pml", "NO_REFUSAL"),
    ("repack.pml", "UNFENCED_FILE"),
    ("repack.pml", "UNFENCED_COPY"),
    ("repack.pml", "REVIVE"),
    ("repack.pml", "TRUST_EXTENT"),
]


def verify(folder, model, *definitions):
    shutil.copy(ROOT / "tests" / "model" / model, folder)
    # -E: a run that ends because the model's clock has run out is no fault.
    # -O0: the optimiser takes longer than it saves.
    command = ["spin", *definitions, "-run", "-O0", "-E", model]
    return subprocess.check_output(command, cwd=folder, text=True)


@pytest.mark.parametrize("model", ["gc.pml", "move.pml", "repack.pml"])
def test_the_rule_loses_nothing(tmp_path, model):
    report = verify(tmp_path, model)
    assert "errors: 0" in report
    assert "max search depth too small" not in report


@pytest.mark.parametrize(("model", "variant"), WEAKER_RULES)
def test_a_weaker_rule_loses_data(tmp_path, model, variant):
    assert "assertion violated" in verify(tmp_path, model, f"-D{variant}")
