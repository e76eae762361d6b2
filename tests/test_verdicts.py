"""The rules for a verdict, on records with invented scores."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import ROOT

from umt_tf import load_recipe
from umt_tf.reporting import claims
from umt_tf.reporting.additions import additions
from umt_tf.reporting.records import Gap, PhaseHistory, RunRecord
from umt_tf.reporting.runs import Experiment
from umt_tf.reporting.tables import caveats
from umt_tf.reporting.verdicts import Finding, Verdict, verdict


def record(copy=(1, 1), stage2=(10, 10), stage3=(12, 12), step=900, weights="3", **fields):
    """A stage's two scores are out of English and into it, each with an interval of ± 1."""
    stages = {
        "copy": (copy, {}),
        "stage2": (stage2, {"checkpoint": "stage2/round2 step 500", "weights_sha256": ["2"]}),
        "stage3": (stage3, {"checkpoint": f"stage3 step {step}", "weights_sha256": [weights]}),
    }
    scores = [
        {"set": "test", "stage": stage, "source": source, "target": target, "bleu": bleu}
        | {"bleu_interval": [bleu - 1, bleu + 1]}
        | model
        for stage, (bleus, model) in stages.items()
        for (source, target), bleu in zip([("en", "pt"), ("pt", "en")], bleus, strict=True)
    ]
    gaps = {"stage3_adds": Gap((sum(stage3) - sum(stage2)) / 2, noise=0.5)}
    phases = [PhaseHistory("stage3", 1000)]
    run = RunRecord("f/main", 1, "en", ("pt",), ("es",), [], phases, scores=scores, gaps=gaps)
    return dataclasses.replace(run, **fields)


def stage3_adds(*runs):
    experiments = {"f/main": Experiment("f/main", dict(enumerate(runs, 1)))}
    return verdict(claims.measure("stage3_adds", "f", experiments))


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (record(), "held"),
        (record(stage3=(8, 8)), "did not hold"),
        (record(stage3=(10.54, 10.54)), "within the noise"),
        (record(copy=(13, 13)), "no better than copying"),
        (record(copy=(11.5, 1)), "no better than copying"),  # inside one direction's interval
        (record(copy=(10.5, 10.5)), "held"),  # only the winner has to beat it
        (record(copy=(13, 13), stage3=(8, 8)), "no better than copying"),
        (record(weights="2"), "the same weights"),
        (record(step=0), "the same weights"),
        (record(additions=["--lexical_bridge"]), "not the paper's method"),
        (record(gaps={}), "noise not measured"),
        (record(gaps={"stage3_adds": Gap(5, 0.5)}), "noise not measured"),  # of an earlier run
    ],
)
def test_one_seeds_verdict(run, expected):
    assert stage3_adds(run) == expected


def test_seeds_that_disagree_are_called_that():
    assert stage3_adds(record(), record(stage3=(15, 15))) == "held"
    for other in (record(stage3=(8, 8)), record(stage3=(10, 10.2)), record(step=0)):
        assert stage3_adds(record(), other) == "the seeds disagree"
    assert stage3_adds(record(), record(gaps={})) == "noise not measured"


BLEU = st.floats(0, 40)
FINDINGS = st.builds(Finding, BLEU, BLEU, st.floats(0, 5), *[st.booleans()] * 3)


@given(st.lists(FINDINGS, min_size=1, max_size=3))
def test_swapping_the_sides_swaps_only_held_and_did_not_hold(findings):
    swapped = [dataclasses.replace(f, better=f.worse, worse=f.better) for f in findings]
    opposite = {Verdict.HELD: Verdict.DID_NOT_HOLD, Verdict.DID_NOT_HOLD: Verdict.HELD}
    assert verdict(swapped) == opposite.get(verdict(findings), verdict(findings))


def test_a_table_says_how_often_stage_3_was_cut_short():
    converged = record(phases=[PhaseHistory("stage3", 1000, has_converged=True)])
    runs = [converged, record(step=900), record(step=1000)]
    (note,) = caveats((run, "stage3") for run in runs)
    assert "in 2 of 3 runs" in note and note.endswith("its best in 1.")
    assert caveats([(converged, "stage3"), (record(), "stage2")]) == []


@pytest.mark.parametrize(
    ("path", "some_additions"),
    [
        ("paper/run.flags", []),
        ("paper/baseline.flags", []),
        ("tatoeba/table6/bt_no_synthetic.flags", []),
        ("scripture/baselines/supervised.flags", []),
        ("scripture/baselines/both_directions.flags", []),
        ("tatoeba_plus/ablation/2_real_cross_entropy.flags", ["--stage3_real_cross_entropy"]),
        ("tatoeba_plus/ablation/4_bridge.flags", ["--lexical_bridge", "--stage1_optimizer=muon"]),
        ("scripture/run.flags", ["--encoder"]),
    ],
)
def test_a_recipe_beyond_the_paper_is_known_by_its_flags(path, some_additions):
    found = additions(load_recipe(ROOT / "flags" / path))
    assert set(some_additions) <= set(found) and bool(found) == bool(some_additions)
