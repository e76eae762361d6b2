"""The scripts for the paper's tables, with binaries that only print their arguments."""

import os
import subprocess
from pathlib import Path

import pytest
from tiny import ROOT

from umt_tf.bin.jobs import RECIPE
from umt_tf.bin.parser import Parser
from umt_tf.method.recipe import Recipe
from umt_tf.method.stages import Stage1


@pytest.fixture
def launch(tmp_path):
    """Returns each binary that a script starts, with its flags."""
    (tmp_path / "bin").mkdir()
    for name in ("python", "umt-run", "umt-prepare"):
        body = "" if name == "python" else f'printf "%s\\t" {name} "$@"; echo'
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    environment = os.environ | {"UMT_VENV": str(tmp_path), "UMT_RUNS": "my runs"}

    def launch(script, family):
        printed = subprocess.check_output([ROOT / "launch" / script, family], env=environment)
        calls = (line.rstrip("\t").split("\t") for line in printed.decode().splitlines())
        return [(binary, Parser(RECIPE).parse(arguments)) for binary, *arguments in calls]

    return launch


@pytest.mark.parametrize("family", ["paper", "tatoeba"])
@pytest.mark.parametrize("script", ["table4.sh", "table7.sh"])
def test_a_tables_rows_share_one_vocabulary(launch, script, family):
    calls = [flags for _, flags in launch(script, family)]
    made = f"{calls[0]['run_dir']}/data/vocabulary.model"
    rows = [flags for flags in calls if flags["run_dir"] != calls[0]["run_dir"]]
    files = ROOT.glob(f"flags/{family}/{Path(script).stem}/*.flags")
    expected = {f"{Path(script).stem}/{file.stem}" for file in files}
    if (script, family) == ("table7.sh", "tatoeba"):
        expected.add("table4/two_auxiliaries")
    assert {row["run_dir"].removeprefix(f"my runs/{family}/") for row in rows} == expected
    assert {(row["vocabulary"], row["vocab_size"]) for row in rows} == {
        (made, calls[0]["vocab_size"])
    }


@pytest.mark.parametrize("family", ["paper", "tatoeba", "scripture"])
def test_both_directions_costs_only_stage_2(launch, family):
    (_, one), (_, both) = launch("both_directions.sh", family)
    assert (both["init_from"], both["last_stage"]) == (f"{one['run_dir']}/stage1", "stage2")
    ours, theirs = (Recipe.from_flags(flags).as_flags() for flags in (one, both))
    assert [flag for flag in ours if ours[flag] != theirs[flag]] == ["synthetic_directions"]
    assert "synthetic_directions" in Stage1.ignored_flags


@pytest.mark.parametrize("family", ["paper", "scripture"])
def test_the_baseline_is_stage_1_with_the_targets_pairs(launch, family):
    (_, main), (_, baseline) = launch("tables2_3.sh", family)
    ours, theirs = (Recipe.from_flags(flags).as_flags() for flags in (main, baseline))
    assert {flag for flag in ours if ours[flag] != theirs[flag]} - {"cap"} == {
        "parallel",
        "supervised_baseline",
    }
    assert baseline["last_stage"] == "stage1"
