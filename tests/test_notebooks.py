import json
import shutil

import nbformat
import pytest
from nbconvert.preprocessors import ExecutePreprocessor
from tiny import ROOT

from umt_tf.reporting import tables
from umt_tf.reporting.runs import find_experiments

EXPECTED = {
    "1_data": ["Table 1, tatoeba/main", "1,500", "image/png"],
    "2_results": ["test BLEU (tatoeba)", "not run", "image/png"],
    "3_analysis": ["Table 4", "Table 5", "Table 6", "Table 7", "not run"],
    "4_your_language": ["# en-es", "buys"],
}


def add_run(trained_run, runs, experiment, gain=0.0):
    run = shutil.copytree(trained_run, runs / experiment)
    description = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(description | {"experiment": experiment}))
    results = json.loads((run / "results.json").read_text())
    for entry in results["dev_scores"]:
        entry["bleu"] += gain
    (run / "results.json").write_text(json.dumps(results))


@pytest.fixture(scope="module")
def runs(trained_run, tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    add_run(trained_run, runs, "tatoeba/main")
    add_run(trained_run, runs, "tatoeba/table6/bt_no_synthetic")
    add_run(trained_run, runs, "tatoeba/table6/ct_one", gain=1.5)
    (runs / "notes").mkdir()
    (runs / "notes/run.json").write_text("not a run")
    return runs


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_its_results(path, runs, tmp_path, monkeypatch):
    monkeypatch.setenv("UMT_RUNS", str(runs))
    notebook = nbformat.read(path, 4)
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": tmp_path}})
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert [text for text in EXPECTED[path.stem] if text not in shown] == []


def test_a_cell_is_ours_or_the_papers_or_not_run(runs, tmp_path):
    paper, tatoeba = tables.paper_tables("table6", find_experiments(runs))
    assert [row[1:] for row in paper.rows[:2]] == [["ours", "not run"], ["the paper's", "0.6"]]
    ours = [row[2] for row in tatoeba.rows if row[1] == "ours"]
    assert ours == ["not run", "1.5", "not run", "0.0", "not run", "not run"]
    tatoeba.write(tmp_path)
    assert "\\toprule" in (tmp_path / "table6_tatoeba.tex").read_text()
    assert "| 1.5" in (tmp_path / "table6_tatoeba.md").read_text()
