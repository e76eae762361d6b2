import gzip
import io
import json
import tracemalloc
import zipfile
from compression import zstd

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_readers import PAIRS, plain, read, table

from umt_tf.errors import UserError

SPANISH = [pair[1:] for pair in PAIRS]


@pytest.fixture
def read_file(tmp_path):
    def read_file(pattern, content, *languages):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / pattern.partition("::")[0]).write_bytes(data)
        return read(tmp_path, pattern, languages or ("en", "es"))

    return read_file


def json_lines(objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


def numbered(template):
    return "".join(template.format(n, es) + "\n" for n, (_, es) in enumerate(PAIRS, 1))


MONOLINGUAL = {
    "tatoeba.tsv": numbered("{}\tspa\t{}"),
    "tatoeba.csv": numbered("{}\tspa\t{}"),
    "leipzig.txt": numbered("{}\t{}"),
    "ids.txt": numbered("GEN 1:{}\t{}\t2020-01-31"),
    "detailed.tsv::columns=3": numbered("{0}\tspa\t{1}\tana{0} b"),
    "title.csv": table([["Spanish sentences"], ("No.", "Text"), *enumerate(s for (s,) in SPANISH)]),
    "one_column.csv": "text\n" + plain(SPANISH),
    "no_extension": json_lines({"url": "https://a.example", "text": es} for _, es in PAIRS),
    "body.jsonl": json_lines({"id": f"d-{n}", "body": es} for n, (_, es) in enumerate(PAIRS)),
    "nested.jsonl::columns=page.body": json_lines(
        {"by": "A", "page": {"body": s}} for _, s in PAIRS
    ),
    "wiki_07": '<doc id="1" title="A &amp; B">\nA &amp; B\n\n' + plain(SPANISH) + "\n</doc>\n",
    "text.zst": zstd.compress(plain(SPANISH).encode()),
}


@pytest.mark.parametrize("name", MONOLINGUAL)
def test_monolingual_text_comes_without_its_numbers_codes_and_tags(read_file, name):
    assert read_file(name, MONOLINGUAL[name], "es") == SPANISH


def test_a_column_of_languages_selects_rows(read_file):
    rows = plain([(1, "deu", "Na gut."), (2, "spa", '"Vale.'), (3, "fra", "Bon, soit.")])
    assert read_file("all.csv", rows, "es") == ["other_languages", ('"Vale.',), "other_languages"]
    with pytest.raises(UserError, match="no text in it. Its languages: 'deu', 'spa', 'fra'"):
        read_file("all.csv", rows, "it")


@pytest.mark.parametrize(("code", "name"), [("id", "Indonesian"), ("no", "text"), ("id", "ind")])
@pytest.mark.parametrize("key", ["7", "row-7", "first"])
def test_a_column_of_keys_is_not_a_language(read_file, code, name, key):
    rows = [(code, name), (key, "Satu dua."), (key, "Tiga empat.")]
    expected = [row[1:] for row in rows[1:]]
    assert read_file("a.csv", table(rows), code) == expected
    assert (
        read_file("a.jsonl", json_lines({code: a, name: b} for a, b in rows[1:]), code) == expected
    )


def test_a_column_headed_id_may_still_be_indonesian(read_file):
    assert read_file("a.csv", "id,en\nSatu dua.,One two.\n", "en", "id") == [
        ("One two.", "Satu dua.")
    ]


@pytest.mark.parametrize(
    "header",
    [
        ("Spanish (Chile)", "English (UK)"),
        ("Frase en español", "Frase en inglés"),
        ("Target (Spanish)", "Source (English)"),
        ("sentence_spa_Latn", "sentence_eng_Latn"),
        ("es-419", "EN text"),
        ("Translation", "Original"),
    ],
)
def test_a_header_settles_the_order_of_the_columns(read_file, header):
    assert read_file("a.csv", table([header, *(pair[::-1] for pair in PAIRS)])) == PAIRS


def test_a_sentence_about_a_language_is_no_header(read_file):
    pairs = [("Learn English", "Aprende inglés"), *PAIRS, ("In English", "En español"), *PAIRS]
    assert read_file("a.tsv", plain(pairs)) == pairs


@pytest.mark.parametrize(
    ("rows", "flag"),
    [
        ([("Pregunta", "Respuesta"), *PAIRS], "::columns=Pregunta,Respuesta"),
        (
            [("key", "Our side", "Their side"), *((1, *p) for p in PAIRS)],
            "::columns=Our side,Their side",
        ),
        ([(*pair, f"a note {n}") for n, pair in enumerate(PAIRS)], "::columns=1,2"),
    ],
)
def test_a_doubtful_layout_stops_with_its_rows_and_a_setting_that_works(read_file, rows, flag):
    with pytest.raises(UserError, match=f"(?s)Yes, it is.*{flag}"):
        read_file("a.csv", table(rows))
    assert read_file(f"a.csv{flag}", table(rows)) == PAIRS


def test_rows_that_name_their_languages_must_agree_with_the_flag(read_file):
    rows = plain(("spa", "eng", es, en) for en, es in PAIRS)
    with pytest.raises(UserError, match="name es before en"):
        read_file("a.tsv", rows)
    assert read_file("a.tsv", rows, "es", "en") == PAIRS


def test_lines_with_tabs_can_be_declared_text(read_file):
    with pytest.raises(UserError, match="::format=text"):
        read_file("a.txt", plain(PAIRS), "es")
    assert read_file("a.txt::format=text", plain(PAIRS), "es") == [("\t".join(p),) for p in PAIRS]


@pytest.mark.parametrize("extension", ["jsonl", "csv", "tsv"])
def test_each_side_may_be_structured_and_an_empty_cell_keeps_its_place(tmp_path, extension):
    pairs = [PAIRS[0], ("", "Solo."), *PAIRS[1:]]
    for side, code in enumerate(("en", "es")):
        lines = [pair[side] for pair in pairs]
        content = {
            "jsonl": json_lines({"id": n, "text": line} for n, line in enumerate(lines)),
            "csv": table([["text"], *([line] if line else [] for line in lines)]),
            "tsv": plain(enumerate(lines)),
        }
        (tmp_path / f"{code}.{extension}").write_text(content[extension])
    assert read(tmp_path, "{lang}." + extension) == pairs


CELL = st.text('ab "\n', max_size=6).map(lambda inner: f"x{inner}y")


@given(st.lists(st.tuples(CELL, CELL), min_size=1))
def test_a_spreadsheets_tsv_keeps_each_cell_whole(tmp_path_factory, pairs):
    folder = tmp_path_factory.mktemp("tsv")
    (folder / "a.tsv").write_bytes(table([("en", "es"), *pairs], "\t").encode())
    assert read(folder, "a.tsv") == pairs


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_is_read_and_several_sheets_need_a_choice(read_file):
    rows = [["Homework"], [], [None, "Spanish", "English"], *([1, b, a] for a, b in PAIRS)]
    assert read_file("a.XLSX", workbook(pairs=[*rows, [4, "#N/A", 12]])) == [*PAIRS, ("12", "")]
    assert read_file("a.xlsx", workbook(notes=[["Checked twice"]], pairs=rows)) == PAIRS
    both = workbook(more=PAIRS, pairs=rows)
    with pytest.raises(UserError, match=r"^\S+ has the sheets .*'more', 'pairs'.*::sheet="):
        read_file("a.xlsx", both)
    assert read_file("a.xlsx::sheet=pairs", both) == PAIRS


def test_parquet_is_read_by_its_fields(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    rows = [{"id": 1, "sound": b"\xff", "translation": {"es": b, "en": a}} for a, b in PAIRS]
    pytest.importorskip("pyarrow.parquet").write_table(
        pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet"
    )
    assert read(tmp_path, "a.parquet") == PAIRS
    assert read(tmp_path, "a.parquet", ("spa",)) == SPANISH


def memory(*units):
    def unit(texts):
        return "".join(f'<tuv xml:lang="{tag}"><seg>{x}</seg></tuv>' for tag, x in texts.items())

    return "<tmx><body>" + "".join(f"<tu>{unit(texts)}</tu>" for texts in units) + "</body></tmx>"


@pytest.mark.parametrize("code", ["zh", "cmn", "zho_Hans", "zh_CN"])
def test_any_code_finds_its_tmx_tag(read_file, code):
    content = memory({"en-Latn-GB": "Book", "zh-TW": "書", "zh-Hans-CN": "书"})
    assert [set(pair) for pair in read_file("a.tmx", content, "en", code)] == [{"Book", "书"}]
    with pytest.raises(UserError, match="'en-Latn-GB', 'zh-TW', 'zh-Hans-CN'"):
        read_file("a.tmx", content, "en", "ja")


def test_a_huge_tmx_segment_is_dropped_without_being_held(tmp_path):
    content = memory({"en": "word " * 6_000_000, "es": "No."}, {"en": "Yes.", "es": "Sí."})
    (tmp_path / "a.tmx.gz").write_bytes(gzip.compress(content.encode(), 1))
    tracemalloc.start()
    records, (_, peak) = read(tmp_path, "a.tmx.gz"), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert records == ["oversized", ("Yes.", "Sí.")] and peak < 10_000_000


ENGLISH_BOOK = r"""\id RUT A test
\h Ruth
\mt1 The title
\ip An introduction.
\c 1
\s1 A heading
\r (See elsewhere)
\p
\v 1 The \w barley|strong="H1"\w* was ripe.\f + \fr 1:1 \ft Or wheat.\f*
\v 2 She sang:
\q1 the \nd field\nd* is wide,\x - \xo 1:2 \xt Job 1:1\x*
\q2 the day is long.
\s1 Another heading
\p
\v 3 They ate.\f + \ft A note left open.
\v 4They slept.
\v 5 Only here.
\c 2
\d A psalm's title
\s5
\v 1 \zaln-s |x-strong="H2"\*\w Morning|x-occurrence="1"\w*\zaln-e\* came.
"""
SPANISH_BOOK = r"""\id RUT
\c 1 \p \v 1 La cebada maduró. \v 2a Cantó: \v 2b el campo es ancho.
\s Un título
\v 3-4 Comieron y durmieron.
\v 5
\c 2 \p \v 1 Amaneció.
"""


def write_bibles(folder, english, spanish):
    for code, name, text in (("en", "08RUT.SFM", english), ("es", "rut_es.usfm", spanish)):
        (folder / code).mkdir(exist_ok=True)
        (folder / code / name).write_text(text, "utf-8-sig")
        with zipfile.ZipFile(folder / f"{code}.zip", "w") as archive:
            archive.writestr(name, text)
            archive.writestr("copyright.htm", "A notice.")


@pytest.mark.parametrize("pattern", ["{lang}", "{lang}/*", "{lang}.zip"])
def test_two_bibles_pair_by_verse_without_notes_and_headings(tmp_path, pattern):
    write_bibles(tmp_path, ENGLISH_BOOK, SPANISH_BOOK)
    assert read(tmp_path, pattern) == [
        ("The barley was ripe.", "La cebada maduró."),
        ("She sang: the field is wide, the day is long.", "Cantó: el campo es ancho."),
        ("They ate. They slept.", "Comieron y durmieron."),
        "unpaired_verse",
        ("Morning came.", "Amaneció."),
    ]
    assert read(tmp_path, pattern.format(lang="es"), ("es",))[-1] == ("Amaneció.",)


def test_a_chapter_that_is_numbered_differently_is_not_paired(tmp_path):
    def book(lengths):
        return "\\id JOL\n\\c 2\n\\p\n" + "".join(
            f"\\v {number} {'la ' * length}\n" for number, length in enumerate(lengths, 1)
        )

    lengths = [3, 12, 5, 20, 8, 2, 15, 6]
    write_bibles(tmp_path, book(lengths), book(lengths[:-1]))
    assert read(tmp_path, "{lang}").count("unpaired_verse") == 1
    write_bibles(tmp_path, book(lengths), book([9, *lengths]))
    with pytest.raises(UserError, match="no text"):
        read(tmp_path, "{lang}")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\xef\xbb\xbf1\r\n00:00:01,000 --> 00:00:02,000\r\nHola.\r\n", "SubRip"),
        (b"WEBVTT\n\n00:01.000 --> 00:02.000\nHola.\n", "WebVTT"),
        (b'# A comment\n#, fuzzy\nmsgid "Yes"\nmsgstr "Si"\n', "gettext"),
        (b'<?xml version="1.0"?>\n<!-- made by hand -->\n<xliff version="2.0">', "XLIFF"),
        (b"<!DOCTYPE html>\n<p>Hola.</p>", "HTML"),
        (b"%PDF-1.7\n", "PDF"),
        (b'[\n  {"es": "Hola."}\n]', "one JSON document"),
        (gzip.compress(b"Hola.\n", mtime=0), r"gzip.*\.gz"),
        ("en\tes\nYes\tSí\n".encode("utf-16"), "Unicode Text"),
    ],
)
def test_a_known_format_is_refused_by_its_name_whatever_the_extension(read_file, content, name):
    with pytest.raises(UserError, match=name):
        read_file("corpus.txt", content, "es")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.tmx", "a.zst", "a.usfm"])
def test_a_damaged_file_is_named(read_file, name):
    content = zstd.compress(plain(SPANISH * 9).encode())[:-5] if name == "a.zst" else b"Hola.\n"
    with pytest.raises(UserError, match=name):
        read_file(name, content, "es")


def test_files_whose_names_have_the_same_letters_are_not_paired(tmp_path):
    (tmp_path / "part12.en").write_text("Yes.\n")
    (tmp_path / "part21.es").write_text("No.\n")
    with pytest.raises(UserError, match="same files for each side"):
        read(tmp_path, "part*.{lang}")
