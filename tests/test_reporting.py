"""Tables, gaps and published records, from copies of the tiny run."""

import json
import re
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import add_run, edit_json

from umt_tf import UserError
from umt_tf.corpus.held_out import load_sets
from umt_tf.evaluation.metrics import Scorer
from umt_tf.reporting import claims, tables
from umt_tf.reporting.pages import NOT_MEASURED, with_tables
from umt_tf.reporting.published import publish, read_published
from umt_tf.reporting.records import direction_of
from umt_tf.reporting.runs import find_experiments
from umt_tf.reporting.scores import write_scores
from umt_tf.reporting.verdicts import verdict


def test_our_rows_come_first_and_what_was_not_run_is_named(trained_run, tmp_path):
    add_run(trained_run, tmp_path, "tatoeba/table6/bt_no_synthetic")
    add_run(trained_run, tmp_path, "tatoeba/table6/ct_one", gain=1.5)
    ours, papers = tables.paper_tables("table6", find_experiments(tmp_path))
    assert [row[1] for row in ours.rows] == ["1.5", "0.0"]
    assert 'no run yet for "With synthetic data: BT", ' in ours.notes[0]
    assert "the paper's figures" in papers.title and papers.rows[0][1] == "0.6"
    ours.write(tmp_path)
    assert "\\toprule" in (tmp_path / "table6_tatoeba.tex").read_text()
    written = (tmp_path / "table6_tatoeba.md").read_text()
    assert "| 1.5" in written and "no run yet" in written


def test_tables_2_and_3_on_scripture_read_the_papers_method(trained_run, tmp_path):
    for name, gain in {"main": 50, "paper": 0, "supervised": 20}.items():
        add_run(trained_run, tmp_path, f"scripture/{name}", gain)
    found = find_experiments(tmp_path)
    table, _ = tables.paper_tables("tables2_3", found)
    stored = found["scripture/paper"].bleu
    rows = {label: float(into) for label, _, into in table.rows}
    assert rows == pytest.approx(
        {
            "Copying the source": stored("test", "copy")[1]["pt-en"],
            **{f"Stage {n}": stored("test", f"stage{n}")[1]["pt-en"] for n in (1, 2, 3)},
            "Supervised baseline": stored("test", "stage1")[1]["pt-en"] + 20,
        },
        abs=0.051,
    )


def test_a_cell_of_a_markdown_table_stays_text(tmp_path):
    tables.Table("t", "", ["corpus", "lines"], [["a|b\n<img src=x>", "1.5 ± 0.2"]]).write(tmp_path)
    _, _, row = (tmp_path / "t.md").read_text().splitlines()
    assert len(re.findall(r"(?<!\\)\|", row)) == 3 and not re.search(r"(?<!\\)<", row)
    assert "1.5 ± 0.2" in row


def test_a_gain_is_taken_within_each_seed_and_every_seed_is_shown(trained_run, tmp_path):
    for seed, gains in {1: (0, 1, 2), 2: (10, 13)}.items():
        for name, gain in zip(("bt_no_synthetic", "bt", "ct_one"), gains, strict=False):
            add_run(trained_run, tmp_path / str(seed), f"f/table6/{name}", gain, seed=seed)
    table, _ = tables.paper_tables("table6", find_experiments(tmp_path))
    assert [row[1] for row in table.rows] == ["1.0 / 3.0", "2.0", "0.0 / 0.0"]


def test_a_run_without_scores_into_english_has_no_gain(trained_run, tmp_path):
    add_run(trained_run, tmp_path, "f/table6/bt_no_synthetic")
    run = add_run(trained_run, tmp_path, "f/table6/bt")
    one_way = [entry for entry in run.scores("dev") if entry["source"] == "en"]
    assert one_way
    run.results.write_text(
        json.dumps(json.loads(run.results.read_text()) | {"dev_scores": one_way})
    )
    table, _ = tables.paper_tables("table6", find_experiments(tmp_path))
    assert table.rows == [["Without synthetic data: BT", "0.0"]]


def test_only_a_new_seed_of_the_same_recipe_joins_an_experiment(trained_run, tmp_path):
    add_run(trained_run, tmp_path / "a", "f/main", seed=3)
    add_run(trained_run, tmp_path / "b", "f/main", seed=2, dropout=0.3)
    first, _ = (add_run(trained_run, tmp_path / folder, "f/main") for folder in "cd")
    found = find_experiments(tmp_path)
    assert found["f/main"].run.folder.path == first.path
    seeds = {name: list(experiment.runs) for name, experiment in found.items()}
    assert seeds == {"f/main": [1, 3], "f/main (b/f/main)": [2], "f/main (d/f/main)": [1]}


def test_the_runs_inside_another_runs_folder_are_found(trained_run, tmp_path):
    outer = add_run(trained_run, tmp_path, "tatoeba")
    add_run(trained_run, outer.path, "table7/fifth")
    assert list(find_experiments(tmp_path)) == ["table7/fifth", "tatoeba"]


SENTENCES = st.lists(st.sampled_from(["a", "b,", "क", "ख।"]), max_size=9).map(" ".join)


@given(
    st.lists(st.tuples(SENTENCES, SENTENCES.filter(bool), st.integers(1, 3)), min_size=1),
    st.sampled_from(["en", "ne", "zh"]),
    st.booleans(),
)
def test_a_resample_scores_as_the_corpus_that_it_draws(lines, language, skips_first):
    hypotheses, references, counts = map(list, zip(*lines, strict=True))
    counts[0] *= not (skips_first and len(lines) > 1)
    drawn = [np.repeat(side, counts).tolist() for side in (hypotheses, references)]
    ours = Scorer(references, language).resampled_bleu(hypotheses, np.array([counts]))
    assert ours == pytest.approx([Scorer(drawn[1], language).bleu(drawn[0])])


def test_a_gap_is_the_mean_difference_of_the_stored_scores(trained_run, tmp_path):
    add_run(trained_run, tmp_path, "f/main")
    found = find_experiments(tmp_path)
    for name, better, worse, ways in [
        ("stage1_translates", "stage1", "copy", ["pt-en"]),
        ("stage2_out_of_english", "stage2", "stage1", ["en-pt"]),
        ("stage3_adds", "stage3", "stage2", ["pt-en", "en-pt"]),
    ]:
        after, before = (found["f/main"].bleu("test", stage)[1] for stage in (better, worse))
        (finding,) = claims.measure(name, "f", found)
        assert finding.gap == pytest.approx(statistics.fmean(after[w] - before[w] for w in ways))
    assert claims.measure("beats_supervised", "f", found) == []


def make_perfect(run, stage, lines):
    """The first `lines` translations become the references, and the stored scores follow."""
    tests = {test.name: test for test in load_sets(run.data, "test")}

    def rescore(results):
        for entry in (entry for entry in results["scores"] if entry["stage"] == stage):
            test, path = tests[direction_of(entry)], run.path / entry["translations"]
            outputs = test.references[:lines] + path.read_text().splitlines()[lines:]
            path.write_text("\n".join(outputs) + "\n")
            entry |= Scorer(test.references, test.target).report(outputs)
            entry["weights_sha256"] = [f"perfect {lines}"]

    edit_json(run.results, rescore)


def test_a_verdict_needs_a_gap_beyond_the_bootstraps_noise(trained_run, tmp_path):
    def judged():
        return verdict(claims.measure("two_auxiliaries", "f", find_experiments(tmp_path)))

    names = ("f/table4/two_auxiliaries", "f/table4/one_auxiliary")
    two, one = (add_run(trained_run, tmp_path, name) for name in names)
    assert judged() == "the same weights"
    make_perfect(one, "stage3", 20)
    make_perfect(two, "stage3", 21)
    assert judged() == "within the noise"
    make_perfect(two, "stage3", 40)
    assert judged() == "held"
    add_run(trained_run, tmp_path / "again", names[0], seed=2)
    assert judged() == "held", "half of a second seed is no evidence"
    make_perfect(add_run(trained_run, tmp_path / "again", names[1], seed=2), "stage3", 40)
    assert judged() == "the seeds disagree"


def test_runs_with_different_test_sets_are_not_compared(trained_run, tmp_path):
    add_run(trained_run, tmp_path, "f/main")
    other = add_run(trained_run, tmp_path, "f/baseline")
    other.results.write_text(other.results.read_text().replace('"sha256": "', '"sha256": "0'))
    with pytest.raises(UserError, match="f/baseline was scored on another"):
        claims.measure("beats_supervised", "f", find_experiments(tmp_path))


def test_published_runs_give_the_same_tables_and_hold_no_corpus_text(trained_run, tmp_path):
    places = ("claims_f", "tables2_3_f", "table4_f")
    page = "".join(f"<!-- table: {name} -->\nstale\n<!-- end -->\n" for name in places)
    run = add_run(trained_run, tmp_path / "private", "f/main")
    live = find_experiments(tmp_path)
    publish(live, tmp_path)
    publish({}, tmp_path)  # what was published stays
    published = read_published(tmp_path)

    filled = with_tables(page, published)
    assert filled == with_tables(page, live) == with_tables(filled, published)
    assert "±" in filled and "stale" not in filled and filled.count(NOT_MEASURED) == 1
    assert published["f/main"].run.phases == live["f/main"].run.phases
    shown = [row[1] for row in tables.sample_table(published["f/main"]).rows]
    assert shown == ["input", "stage1", "stage2", "stage3", "reference"] * 2
    text = (tmp_path / "runs.jsonl").read_text() + (tmp_path / "scores.jsonl").read_text()
    lines = [line for test in load_sets(run.data, "test") for line in test.sources]
    assert "private" not in text and not any(line in text for line in lines)


def test_the_file_of_scores_has_every_score_and_no_path(trained_run, tmp_path):
    run = add_run(trained_run, tmp_path, "f/a")
    add_run(trained_run, tmp_path / "private", "f/a", seed=2, dropout=0.3)
    write_scores(find_experiments(tmp_path), tmp_path / "scores.jsonl")
    text = (tmp_path / "scores.jsonl").read_text()
    written = [(x["seed"], x["set"], x["bleu"]) for x in map(json.loads, text.splitlines())]
    stored = [(split, entry["bleu"]) for split in ("dev", "test") for entry in run.scores(split)]
    assert sorted(written) == sorted((seed, *score) for seed in (1, 2) for score in stored)
    assert "private" not in text and ".txt" not in text
