import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import DEMO_FLAGS, call

from umt_tf.corpus.held_out import load_sets
from umt_tf.corpus.preparation import encoding, prepare, selection
from umt_tf.corpus.store import EncodedText
from umt_tf.run.folder import RunFolder


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


def run_prepare(data, *flags, name="run"):
    paths = [f"--data_dir={data}", f"--run_dir={data.parent / name}"]
    return call("prepare", DEMO_FLAGS, "--vocab_size=520", *paths, *flags)


def report(data):
    corpora = json.loads((data.parent / "run/data/report.json").read_text())["corpora"]
    return {corpus["name"]: corpus for corpus in corpora}


def stored_lines(data, name, run="run"):
    run = RunFolder(data.parent / run)
    store, vocabulary = run.store(name), run.vocabulary()
    return [vocabulary.decode(ids) for ids in store.sentences(range(len(store)))]


def lines(path):
    return path.read_text().splitlines()


def append(path, *more):
    with path.open("ab") as file:
        file.writelines(line + b"\n" for line in more)


def test_every_dropped_line_is_counted_and_the_rest_is_kept_in_order(data, capsys):
    clean, test = lines(data / "train/mono.pt"), lines(data / "test/en-pt.pt")[0]
    leak = f" {test.replace(' ', chr(0xA0))}".encode()
    append(data / "train/mono.pt", b"", b"\xff", clean[3].encode(), leak, b"casa " * 41)
    append(data / "train/en-es.en", lines(data / "dev/en-pt.en")[0].encode())
    append(data / "train/en-es.es", b"Hola.")
    assert run_prepare(data, "--show=1") is None
    assert stored_lines(data, "pt") == clean
    corpora = report(data)
    reasons = ["duplicate", "empty", "in_dev_or_test", "too_long", "undecodable"]
    assert corpora["pt"]["dropped"] == dict.fromkeys(reasons, 1)
    assert (corpora["pt"]["read"], corpora["pt"]["kept"]) == (1505, 1500)
    assert corpora["en-es"]["dropped"] == {"in_dev_or_test": 1}
    assert not any(corpus["warnings"] for corpus in corpora.values())
    first_pair = "\t".join(lines(data / f"train/en-es.{code}")[0] for code in ("en", "es"))
    assert capsys.readouterr().out.endswith(f"# pt\n{clean[0]}\n# en-es\n{first_pair}\n")


def test_a_test_line_is_dropped_in_any_case_or_tokenisation_and_inside_a_paragraph(data):
    clean, tests = lines(data / "train/mono.pt"), lines(data / "test/en-pt.pt")
    leaks = [tests[0].lower(), f"{tests[1][:-1]} {tests[1][-1]}", tests[2][:-1]]
    append(data / "train/mono.pt", *map(str.encode, [*leaks, " ".join(tests[3:13])]))
    run_prepare(data)
    assert report(data)["pt"]["dropped"] == {"in_dev_or_test": 13}
    assert stored_lines(data, "pt") == clean


def test_paragraphs_and_documents_are_split_and_a_line_that_fits_stays_whole(data):
    clean = lines(data / "train/mono.pt")[:600]
    texts = ["Sim. Eu vou.", " ".join(clean[:300]), "\n".join(clean[300:])]
    (data / "train/mono.pt").write_text("".join(json.dumps({"text": x}) + "\n" for x in texts))
    run_prepare(data)
    assert sorted(stored_lines(data, "pt")) == sorted(["Sim. Eu vou.", *clean])
    run_prepare(data, "--nosplit_paragraphs", name="whole")
    assert stored_lines(data, "pt", "whole") == ["Sim. Eu vou."]


def test_untranslated_and_uneven_pairs_are_dropped_unless_asked_for(data):
    long = " ".join(lines(data / "train/en-es.en")[:2]).encode()
    append(data / "train/en-es.en", b"Not yet done.", long)
    append(data / "train/en-es.es", b"not yet done", b"Ver")
    run_prepare(data)
    assert report(data)["en-es"]["dropped"] == {"uneven_lengths": 1, "untranslated": 1}
    run_prepare(data, "--nodrop_untranslated", "--max_length_ratio=0", name="all")
    assert len(stored_lines(data, "en-es", "all")) == 1502


def test_warnings_name_a_shift_markup_another_script_and_a_language_outside_the_run(data):
    spanish = lines(data / "train/en-es.es")
    (data / "train/en-es.es").write_text("\n".join([*spanish[:700], *spanish[701:], "Fin."]))
    append(data / "train/mono.en", *(b"It is &quot;%d&quot;." % n for n in range(30)))
    append(data / "train/mono.es", *(f"Здесь {n} лодок.".encode() for n in range(700)))
    append(data / "train/mono.pt", *(b"Wir haben heute %d Fische gekauft." % n for n in range(700)))
    run_prepare(data)
    warnings = {name: " ".join(corpus["warnings"]) for name, corpus in report(data).items()}
    assert abs(int(re.search(r"from about line (\d+)", warnings["en-es"])[1]) - 701) < 20
    assert report(data)["en"]["with_markup"] == 30 and "30 line(s) have left" in warnings["en"]
    assert "Cyrillic script, not Latin" in warnings["es"]
    assert "looks like the language 'de'" in warnings["pt"]


def test_clean_gujarati_in_devanagari_raises_no_alarm(data):
    text = [f"મારા ગામમાં {n} ઘર છે અને બધા લોકો ખેતરમાં કામ કરે છે." for n in range(50)]
    (data / "gu").write_text("\n".join(text))
    assert run_prepare(data, "--mono=guj_Gujr:gu", "--devanagari=gu", "--max_length=99") is None
    assert not report(data)["guj_Gujr"]["warnings"]
    assert stored_lines(data, "guj_Gujr")[0].startswith("मारा")


def test_two_codes_for_one_language_are_refused(data):
    assert "es and spa are one language" in run_prepare(data, "--mono=spa:train/en-es.es")


def test_test_text_does_not_reach_the_vocabulary(data):
    append(data / "test/en-pt.en", b"Oh.")
    append(data / "test/en-pt.pt", "Жжж жжж.".encode())
    append(data / "train/mono.pt", *["Жжж жжж.".encode()] * 200)
    run_prepare(data)
    vocabulary = RunFolder(data.parent / "run").vocabulary()
    assert not any("ж" in vocabulary.piece(id) for id in range(len(vocabulary)))


def test_a_target_without_a_dev_set_holds_lines_out(data):
    run_prepare(data, "--dev=en-pt:", "--round_trip_lines=20")
    (held_out,) = load_sets(data.parent / "run/data", "round_trip")
    assert len(held_out.sources) == report(data)["pt"]["dropped"]["held_out"] == 20
    assert not set(held_out.sources) & set(stored_lines(data, "pt"))


def test_a_targets_parallel_text_is_refused_unless_the_baseline_is_asked_for(data):
    flags = ["--parallel=pt-en:dev/en-pt.{lang}", "--dev=en-pt:"]
    assert "--supervised_baseline" in run_prepare(data, *flags)
    assert not (data.parent / "run").exists()
    assert run_prepare(data, *flags, "--supervised_baseline") is None
    assert report(data)["en-pt"]["kept"] == 40


def test_a_cap_is_a_seeded_sample(data):
    for name, seed in (("run", 1), ("same", 1), ("other", 2)):
        run_prepare(data, "--cap=pt:100", f"--data_seed={seed}", name=name)
    first, same, other = (stored_lines(data, "pt", name) for name in ("run", "same", "other"))
    assert len(first) == 100 and first == same != other
    assert report(data)["pt"]["dropped"] == {"over_cap": 1400}


def test_warnings_name_swapped_sides_another_language_and_the_length_filter(data):
    (data / "train/en-es.en").rename(data / "train/x.es")
    (data / "train/en-es.es").rename(data / "train/x.en")
    append(data / "train/mono.pt", *(x.encode() for x in lines(data / "train/x.es")))
    append(data / "train/mono.en", *(b"the boat " * (30 + n) for n in range(500)))
    run_prepare(data, "--parallel=en-es:", "--parallel=en-es:train/x.{lang}")
    warnings = {name: " ".join(corpus["warnings"]) for name, corpus in report(data).items()}
    assert "swapped" in warnings["en-es"]
    assert "looks like the language 'en'" in warnings["pt"]
    assert "length filter took 25%" in warnings["en"]


def test_a_failure_leaves_no_data_and_the_mended_files_then_work(data):
    append(data / "train/en-es.en", b"One too many.")
    assert "1,501 lines" in run_prepare(data)
    assert not (data.parent / "run/data").exists()
    append(data / "train/en-es.es", b"Uno de sobra.")
    assert run_prepare(data) is None
    assert report(data)["en-es"]["kept"] == 1501


def test_a_flag_taken_out_of_a_recipe_is_forgotten(data):
    assert "No file matches" in run_prepare(data, "--test_one_way=es-pt:typo", "--cap=pt:5")
    assert run_prepare(data, "--stage3_real_cross_entropy") is None
    assert report(data)["pt"]["kept"] == 1500
    assert run_prepare(data) is None
    assert not RunFolder(data.parent / "run").recipe().stage3.real_cross_entropy


def test_a_bad_test_file_stops_everything(data):
    append(data / "test/en-es.en", b"\xff")
    append(data / "test/en-es.es", b"x")
    assert "en-es.en, line 41" in run_prepare(data)


def test_other_flags_or_other_text_are_refused_by_name(data):
    run_prepare(data, "--cap=es:99", name="capped")
    assert "made with --cap=es:99" in run_prepare(data, name="capped")
    run_prepare(data)
    (data / "train/mono.es").touch()
    assert run_prepare(data) is None
    assert "--vocab_size=460 contradicts" in run_prepare(data, "--vocab_size=460")
    (data / "train/mono.es").write_text((data / "train/mono.es").read_text().replace("a", "o"))
    assert "train/mono.es was added, removed or changed" in run_prepare(data)


def test_a_folder_with_someone_elses_data_is_not_made_a_run(data):
    assert "is not a run but has data" in run_prepare(data, name=".")


def test_processes_chunks_and_resuming_change_nothing(data, monkeypatch):
    run_prepare(data, name="plain")
    monkeypatch.setattr(encoding, "CHUNK_LINES", 400)
    encode, calls = encoding.ChunkEncoder.__call__, []

    def fail_at_the_seventh(encoder, chunk):
        calls.append(chunk.path)
        if len(calls) == 7:
            raise OSError(28, "No space left on device")
        encode(encoder, chunk)

    with monkeypatch.context() as patch:
        patch.setattr(encoding.ChunkEncoder, "__call__", fail_at_the_seventh)
        assert "No space left" in run_prepare(data)
    assert calls[5].exists()
    monkeypatch.setattr(prepare, "_BYTES_WORTH_PROCESSES", 0)
    assert run_prepare(data) is None
    for name in ("en", "es", "pt", "en-es"):
        assert stored_lines(data, name) == stored_lines(data, name, "plain")


@given(st.lists(st.lists(st.integers(0, 30), max_size=8), min_size=1, max_size=6))
def test_only_the_first_of_equal_examples_stays(tmp_path_factory, chunks):
    folder = tmp_path_factory.mktemp("parts")
    parts = [encoding.Part(folder / f"{number}.npz") for number in range(len(chunks))]
    for part, hashes in zip(parts, chunks, strict=True):
        EncodedText.of([], 1).save(part.path, hashes=np.array(hashes, np.uint64))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "_PARTS_TO_A_BUCKET", 2)
        chosen = selection.Selection(parts, folder)
        chosen.drop_repeats()
    everything = np.array([value for chunk in chunks for value in chunk])
    kept = everything[np.concatenate(list(chosen.masks()))]
    assert kept.tolist() == list(dict.fromkeys(everything.tolist()))


def test_preparing_scoring_planning_and_help_do_not_import_tensorflow(data):
    program = f"""
import sys
from umt_tf.bin import prepare, run, score, translate
flags = [{DEMO_FLAGS!r}, "--data_dir={data}", "--run_dir={data.parent}/run", "--vocab_size=520"]
prepare.main(flags)
run.main([*flags, "--dry_run"])
translate.main(["--help"])
score.main(["--hyp={data}/dev/en-pt.en", "--ref={data}/dev/en-pt.en", "--lang=en"])
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
