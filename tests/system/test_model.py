"""Checks the Spin model of collection: the fence holds, and each weaker rule loses data."""

import shutil
import subprocess

import pytest
from node import ROOT


def verify(folder, *definitions):
    shutil.copy(ROOT / "tests" / "model" / "gc.pml", folder)
    # -E: a run that ends because the model's clock has run out is no fault.
    command = ["spin", *definitions, "-run", "-E", "gc.pml"]
    return subprocess.check_output(command, cwd=folder, text=True)


def test_the_fence_loses_nothing(tmp_path):
    report = verify(tmp_path)
    assert "errors: 0" in report
    assert "max search depth too small" not in report


@pytest.mark.parametrize("variant", ["UNCHANGED", "NO_REFUSAL", "LAZY_ANCHOR", "BLIND_COPY"])
def test_a_weaker_rule_loses_data(tmp_path, variant):
    assert "assertion violated" in verify(tmp_path, f"-D{variant}")
