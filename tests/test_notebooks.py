import json

import nbformat
import pytest
from nbconvert.preprocessors import ExecutePreprocessor
from stand_ins import add_run
from tiny import ROOT

EXPECTED = {
    "1_data": ["Table 1, tatoeba/main", "1,500", "image/png"],
    "2_results": ["test BLEU (tatoeba)", "Wrong language", "reference", "image/png"],
    "3_analysis": ["Table 4", "Table 5", "Table 6", "Table 7", "claims (tatoeba)"],
    "4_your_language": ["# en-es", "buys"],
}


@pytest.fixture(scope="module")
def runs(trained_run, tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    add_run(trained_run, runs, "tatoeba/main")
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
