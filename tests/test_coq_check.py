"""The script that checks the Coq proofs must reject what is not a proof. CI runs it on the real ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parent.parent / "proofs" / "coq" / "check"

pytestmark = pytest.mark.skipif(
    not (shutil.which("coqc") or os.environ.get("ATTENUATION_REQUIRE_TOOLS")), reason="needs Coq"
)


@pytest.mark.parametrize(
    ("text", "passes", "message"),
    [
        ("Theorem t : 1 = 1. Proof. reflexivity. Qed.", True, "none"),
        ("Theorem t : 1 = 2. Proof. reflexivity. Qed.", False, "Unable to unify"),
        ("Theorem t : 1 = 2. Admitted.", False, "unfinished"),
        ("Module M. Axiom classic : 1 = 2. End M.", False, "Planted.M.classic"),
        ("Unset Guard Checking. Fixpoint f (n : nat) : False := f n.", False, "assumed, not proved"),
    ],
)
def test_only_a_proof_passes(tmp_path, text, passes, message):
    (tmp_path / "Planted.v").write_text(text + "\n")
    result = subprocess.run([CHECK, tmp_path], capture_output=True, text=True)
    assert (result.returncode == 0) == passes and message in result.stdout + result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["Planted.v"]
