import os
import pty
import subprocess

import pytest
from tiny import call, command

from umt_tf import Translator, UserError


@pytest.fixture(scope="module")
def translator(trained_run):
    return Translator.load(trained_run)


@pytest.fixture(scope="module")
def lines(corpus):
    return (corpus / "test/en-es.es").read_text().splitlines()


def test_it_gives_what_evaluation_scored(translator, lines, trained_run):
    scored = (trained_run / "translations/stage3/test.es-en.txt").read_text().splitlines()
    assert translator.translate(lines, source="es", target="EN") == scored


def test_blanks_stay_blank_and_neighbours_change_nothing(translator, lines):
    alone = [translator.translate([line], "es", "en")[0] for line in lines[:2]]
    together = translator.translate(["", lines[0], " \u200b", lines[1], *lines], "es", "en")
    assert together[:4] == ["", alone[0], "", alone[1]]
    assert translator.translate([], "es", "en") == []


def test_a_long_line_is_translated_sentence_by_sentence(translator, lines):
    expected = " ".join(translator.translate(lines, "es", "en"))
    assert translator.translate([" ".join(lines)], "es", "en") == [expected]
    assert translator.translate(["casa " * 2000], "es", "en")[0].count(" ") > 50


def test_n_best_is_ranked_and_its_scores_are_the_scorers(translator, lines):
    for line, beam in zip(lines[:5], translator.n_best(lines[:5], "es", "en"), strict=True):
        assert len(beam) == 4 and beam[0].text == translator.translate([line], "es", "en")[0]
        assert [found.score for found in beam] == sorted((f.score for f in beam), reverse=True)
        (score,) = translator.score([line], [beam[0].text], "es", "en")
        assert score == pytest.approx(beam[0].log_probability, abs=1e-3)
    ((greedy,), (blank,)) = translator.n_best([lines[0], ""], "es", "en", beam_size=1)
    assert greedy.log_probability < 0 and blank.text == ""


def test_sampling_follows_its_seed_and_not_the_batch(translator, lines):
    def sample(lines, seed):
        return translator.translate(lines, "es", "en", sampling_temperature=1.5, sampling_seed=seed)

    assert sample(lines, 1)[::-1] == sample(lines[::-1], 1) != sample(lines[::-1], 2)


def test_mistakes_are_named(translator):
    with pytest.raises(UserError, match="'fr'. This model has: en, es, pt"):
        translator.translate(["x"], "fr", "en")
    with pytest.raises(UserError, match="beam_size=0"):
        translator.translate(["x"], "es", "en", beam_size=0)
    with pytest.raises(TypeError, match="list of lines"):
        translator.translate("one string", "es", "en")


def test_files_in_and_out(trained_run, translator, lines, tmp_path, capsys):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    flags = [f"--model={trained_run}", "--from=es", "--to=en", f"--input={source}"]
    inputs = [lines[0], "", " ".join(lines)]
    source.write_bytes("\r\n".join(inputs).encode("utf-8-sig"))
    assert call("translate", *flags, f"--output={output}") is None
    expected = "".join(f"{line}\n" for line in translator.translate(inputs, "es", "en"))
    assert output.read_text() == expected
    assert "Line 3 is long" in capsys.readouterr().err

    assert call("translate", *flags, "--n_best=2", f"--output={tmp_path}/best") is None
    rows = [row.split("\t") for row in (tmp_path / "best").read_text().splitlines()]
    assert [row[0] for row in rows] == ["1", "1", "2", "3", "3"]
    assert call("translate", *flags, f"--score={output}", f"--output={tmp_path}/scores") is None
    score = (tmp_path / "scores").read_text().splitlines()[0]
    assert float(score) == pytest.approx(float(rows[0][2]), abs=1e-3)

    assert "would overwrite" in call("translate", *flags, f"--output={source}")
    source.write_bytes(b"casa\ncaf\xe9\n")
    assert "line 2" in call("translate", *flags, f"--output={output}")
    assert output.read_text() == expected


def test_a_terminal_is_answered_line_by_line_and_a_closed_pipe_is_quiet(
    trained_run, translator, lines
):
    keyboard, terminal = pty.openpty()
    arguments = command("translate", f"--model={trained_run}", "--from=es", "--to=en")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, stdin=terminal, text=True, **pipes) as process:
        for line in lines[:2]:
            os.write(keyboard, f"{line}\n".encode())
            assert [process.stdout.readline().strip()] == translator.translate([line], "es", "en")
        process.stdout.close()
        os.write(keyboard, b"casa\n")
        assert process.stderr.read() == ""
    assert process.returncode == 141
