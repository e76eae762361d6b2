from umt_tf.reporting import plots
from umt_tf.reporting.records import PhaseHistory, RunRecord
from umt_tf.reporting.runs import Experiment

CODES = ("hi", "gu", "kk", "ne", "si", "tr")
WAYS = [way for code in CODES for way in ((code, "en"), ("en", code))]


def record(seed):
    scores = [
        {"set": "test", "stage": stage, "source": source, "target": target, "bleu": bleu}
        | {"bleu_interval": [bleu - 1, bleu + 1]}
        for stage, bleu in {"copy": 1, "stage1": 5 + seed}.items()
        for source, target in WAYS
    ]
    curves = {f"dev_bleu/{source}-{target}": [(10, 2.0), (20, 3.0)] for source, target in WAYS}
    phases = [PhaseHistory(name, 20, curves=curves) for name in ("stage1", "stage2/round1")]
    return RunRecord("f/main", seed, "en", CODES[1:], CODES[:1], [], phases, scores=scores)


EXPERIMENT = Experiment("f/main", {seed: record(seed) for seed in (1, 2)})


def test_each_language_has_a_panel_that_says_whether_it_had_pairs():
    titles = [*(f"{code}, without pairs" for code in CODES[1:]), "hi, with pairs"]
    for figure in (plots.bleu_by_stage(EXPERIMENT), plots.learning_curves(EXPERIMENT)):
        assert [axes.get_title() for axes in figure.axes] == titles
        assert len(figure.legends[0].texts) == 4, "two directions under two seeds"


def test_a_curve_runs_on_through_labelled_phases():
    axes = plots.learning_curves(EXPERIMENT).axes[0]
    assert [text.get_text() for text in axes.texts] == ["stage1", "round1"]
    assert [list(line.get_xdata()) for line in axes.lines] == [[10, 20, 30, 40]] * 4
