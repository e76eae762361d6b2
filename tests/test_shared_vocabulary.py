"""`--vocabulary`, by which the rows of Tables 4 and 7 differ only in their training text."""

import pytest
from tiny import DEMO_FLAGS, call

from umt_tf.run.folder import RunFolder


@pytest.fixture
def prepare(corpus, tmp_path):
    def prepare(name, *flags):
        places = (f"--data_dir={corpus}", f"--run_dir={tmp_path / name}")
        return call("prepare", DEMO_FLAGS, "--vocab_size=500", *places, *flags)

    return prepare


def test_a_run_with_less_text_takes_anothers_vocabulary_unchanged(prepare, tmp_path):
    shared = f"--vocabulary={tmp_path}/full/data/vocabulary.model"
    assert prepare("full") is None
    assert prepare("own", "--cap=pt:100") is None
    assert prepare("shared", "--cap=pt:100", shared) is None
    full, own, taken = (RunFolder(tmp_path / name) for name in ("full", "own", "shared"))
    assert taken.vocabulary().sha256 == full.vocabulary().sha256 != own.vocabulary().sha256
    assert taken.kept_lines()["pt"] == 100
    assert "--vocab_size=500" in prepare("larger", shared, "--vocab_size=520")


@pytest.mark.parametrize("content", [None, b"", b"not a model"])
def test_a_file_that_is_no_vocabulary_is_refused(prepare, tmp_path, content):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    assert f"--vocabulary={tmp_path}/file" in prepare("run", f"--vocabulary={tmp_path}/file")
