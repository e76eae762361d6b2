"""Nothing that a line says is lost. The models here are toys with a small real model's faults."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umt_tf import Translator
from umt_tf.config.data import DataConfig
from umt_tf.config.languages import Languages
from umt_tf.inference import stand_ins
from umt_tf.inference.engine import Hypothesis
from umt_tf.method.recipe import Recipe
from umt_tf.text.vocabulary import Vocabulary

WORDS = {
    "veo": "I see",
    "un": "a",
    "barco": "boat",
    "barcos": "boats",
    "azul": "blue",
    "y": "and",
    "en": "at",
    "llueve": "it rains",
    "ven": "come",
    "ılık": "mild",
    "straße": "street",
    "船": "boat",
    "看": "I see",
    "नाव": "boat",
}
LINES = ["Veo un barco azul y Tom ve barcos en Lima.", "Llueve, ven.", "I see a blue boat.", "ılık"]
LINES += ["看船 नाव ß é ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz"]
VOCABULARY = Vocabulary.train(LINES * 9, DataConfig(vocab_size=380))


def word_for_word(text):
    """Stops after one sentence, cuts long numbers, and loses whatever else it does not know."""
    text = re.split(r"(?<=[.?!]) |(?<=。)", text)[0].replace("barco azul", "azul barco")
    known = WORDS | {word.capitalize(): english for word, english in WORDS.items()}
    known |= {word: word for word in ("Tom", "Mary", "John", "Lima", *".,?!")}
    known |= {"。": ".", "।": "."}
    tokens = re.findall(r"नाव|[船看]|[0-9]+|[^\W\d船看]+|\S", text)
    words = [token[:2] if token.isdigit() else known.get(token, "") for token in tokens]
    english = re.sub(r" (?=[.,?!])", "", " ".join(filter(None, words)))
    return english[:1].upper() + english[1:]


class ToyEngine:
    def __init__(self, *beam):
        self.beam, self.read = beam, []

    def search(self, sources, direction, config):
        texts = list(map(VOCABULARY.decode, sources))
        self.read += texts
        return [
            [
                Hypothesis(VOCABULARY.encode([model(text)])[0], -1.0 - rank)
                for rank, model in enumerate(self.beam)
            ]
            for text in texts
        ]


def toy(*beam, engine=None):
    languages = Languages(("en", "es", "tr", "zh", "hi"), ("es",), {})
    return Translator(engine or ToyEngine(*beam), Recipe(), languages, VOCABULARY)


def translate(*lines, model=word_for_word, source="es", target="en", **options):
    return toy(model).translate(lines, source, target, **options)


@pytest.mark.parametrize(
    ("line", "translation"),
    [
        ("Llueve. Veo un barco.  Ven!", "It rains. I see a boat.  Come!"),
        ("Veo un <b>barco</b>.", "I see a <b>boat</b>."),
        ("Veo un <b>barco</b> azul.", "I see a blue <b>boat</b>."),
        ('<a href="x>y">Veo <i>un barco</i></a>.', '<a href="x>y">I see <i>a boat</i></a>.'),
        ("Veo un **barco** y [ven](a_(b).html).", "I see a **boat** and [come](a_(b).html)."),
        ("Veo un bar<u>co</u>.", "I see a <u>boat</u>."),
        (r"{\an8}<i>- Llueve. - Ven.</i>", r"{\an8}<i>- It rains. - Come.</i>"),
        ("<p>Llueve</p><p>Ven</p>", "<p>It rains</p><p>Come</p>"),
        (r"Llueve.<br>Ven.\nVen.", r"It rains.<br>Come.\nCome."),
        ("[Llueve] ANA: Ven.", "[It rains] ANA: Come."),
        ("## Llueve ##", "## It rains ##"),
        ("Ven. Иди сюда!", "Come. Иди сюда!"),
        ("Veo un \x1b[1mbarco\x1b[0m.", "I see a \x1b[1mboat\x1b[0m."),
        ("(Llueve)", "(It rains)"),
        ("Veo 👨‍👩‍👧 un barco 🇵🇪 y 3️⃣ ven 👋🏾!", "I see 👨‍👩‍👧 a boat 🇵🇪 and 3️⃣ come 👋🏾!"),
        ("♪ Llueve ♪ :)", "♪ It rains ♪ :)"),
        ("Veo la stra&szlig;e &amp; un barco.", "I see street &amp; a boat."),
        ("9\tLlueve\t| Ven |", "9\tIt rains\t| Come |"),
        (r"\v 12 Llueve.", r"\v 12 It rains."),
        ("VEO UN BARCO EN LIMA.", "I SEE A BOAT AT LIMA."),
        ("LA STRAßE <b>AZUL</b> EN www.a.org/b. Ven.", "STREET <b>BLUE</b> AT www.a.org/b. Come."),
        ("Veo UN BARCO en Lima.", "I see a boat at Lima."),
    ],
)
def test_a_line_keeps_all_that_it_says(line, translation):
    assert translate(line) == [translation]


NUMBERS = ["7", "4096", "1.250,75", "12 500", "-40", "18:45", "3/4", "$9.99", "80 %", "५०८", "٧٤٠"]
NUMBERS += ["+51 987 654 321", "2, 4, 8", "%d", "%(n)5.2f", "{count}", "%d/%d"]
NAMES = ["https://a.org/b_(c)?d=1&e#f", "www.a.org", "a.org/b", "eva.luz+x@a.org", "@eva", "#नाव"]
NAMES += ["/etc/hosts", r"C:\barco\b.txt", "notes.md", "`veo un barco`", "<code>ven</code>"]
NAMES += ["%s", "%2$s", "%(who)s", "%@", "%USER%", "{0}", "{}", "{{ a.b }}", "${HOME}", "$HOME"]
NAMES += ["%{who}", ":who", "<%= who %>", "user_id", "--dry-run", "B-52", "v2.1.0"]
NAMES += ["<https://a.org>", "Владивосток", "東京"]


@pytest.mark.parametrize("item", NUMBERS + NAMES)
def test_an_item_takes_its_place_in_the_sentence(item):
    assert translate(f"Veo {item} en Lima y ven en {item}.") == [
        f"I see {item} at Lima and come at {item}."
    ]


def test_stand_ins_may_change_places_and_script():
    def model(text):
        first, second = re.findall(r"\d+", text)
        return f"From {second} to {first}".translate(str.maketrans("0123456789", "०१२३४५६७८९"))

    assert translate("A 10 desde %d", model=model) == ["From %d to 10"]


def test_a_name_in_the_text_is_not_taken_for_a_stand_in():
    assert translate("Veo Tom y {who}.") == ["I see Tom and {who}."]


def test_a_model_that_copies_nothing_still_has_items_put_in_their_place():
    def model(text):
        return word_for_word(re.sub(r"\d|Tom|Mary|John", "", text))

    assert translate("Veo 365 barcos en {port} y <b>ven</b>.", model=model) == [
        "I see 365 boats at {port} and <b>come</b>."
    ]


@pytest.mark.parametrize(
    "lead",
    [
        "    ",
        "\t",
        "- ",
        "  * ",
        "12. ",
        "१. ",
        "b) ",
        "(क) ",
        "IV. ",
        "3、",
        "### ",
        "> > ",
        "- [x] ",
        "• ",
        "— ",
    ],
)
def test_indentation_and_list_marks_stay(lead):
    assert translate(f"{lead}Veo un barco.  ") == [f"{lead}I see a boat.  "]


@pytest.mark.parametrize(
    "line", ["42", " ...", "* * *", "|--|:-:|", "🙂", "<br/>", "https://a.org"]
)
def test_a_line_without_words_never_reaches_the_model(line):
    assert translate(line, model=None) == [line]


def test_other_scripts():
    assert translate("看365船。看<b>船</b>。", source="zh") == [
        "I see 365 boat. I see <b>boat</b>."
    ]
    assert translate("नाव। नाव NASA।", source="hi") == ["Boat. Boat."]
    assert translate("ILIK", source="tr") == ["MILD"]
    assert translate("VEN", target="tr", model=lambda _: "gir") == ["GİR"]
    assert translate("Ven. Ven.", target="zh", model=lambda _: "来。") == ["来。来。"]


@pytest.mark.parametrize(
    "document",
    [
        "1\n00:00:01,000 --> 00:00:02,500\n<i>TEXT</i>\n- TEXT\n\n2",
        "WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000 align:start\n<v Eva>TEXT",
        "---\ntitle: Ven\ntags:\n  - ven\n---\n# TEXT\n\n[ven]: https://a.org 'Ven'",
        "TEXT\n````sh\nveo un barco\n```\nven\n````\nTEXT\n~~~\nTEXT",
    ],
)
def test_a_subtitle_or_markdown_file_survives(document, monkeypatch):
    monkeypatch.setattr("umt_tf.inference.translator.CHUNK_LINES", 2)
    lines = document.replace("TEXT", "Llueve").split("\n")
    assert "\n".join(translate(*lines)) == document.replace("TEXT", "It rains")


def test_text_never_becomes_blank():
    assert toy(lambda _: "", word_for_word).translate(["Ven."], "es", "en") == ["Come."]
    assert translate("Nada 7. Ven.", "Nada") == ["Nada 7. Come.", "Nada"]


def test_n_best_joins_the_sentences_and_leaves_out_what_lost_an_item():
    translator = toy(word_for_word, lambda _: "Lost.")
    (beam,) = translator.n_best(["- Veo 12 barcos. Ven."], "es", "en")
    assert [(found.text, found.log_probability) for found in beam] == [
        ("- I see 12 boats. Come.", -2),
        ("- I see 12 boats. Lost.", -3),
    ]


def test_whole_lines_gives_the_model_each_line_as_it_is():
    lines = ["- Veo 365 <b>barcos</b>. Ven.", "VEN", "42", "```"]
    engine = ToyEngine(word_for_word)
    outputs = toy(engine=engine).translate(lines, "es", "en", whole_lines=True)
    assert engine.read == lines and outputs == ["I see 36 boats.", "", "42", ""]


ITEMS = ["4711", "{who}", "%d", "https://a.org/x", "<b>", "</b>", "<br>", "🙂", "👍🏽", "\t", "**"]
FILLERS = ["veo", "un barco", "Ven.", "AZUL", "ß", "İ", "船。", "?", ",", "(", '"', "-", "\u0301"]
MODELS = [word_for_word, str, lambda _: "", lambda _: "Tom 25", lambda text: f"{text} {text}"]
MODELS += [lambda text: " ".join(reversed(text.split())), lambda _: "船\ue000"]


@given(st.data(), st.sampled_from(MODELS), st.sampled_from([1, 40]))
def test_whatever_the_model_writes_each_item_comes_out_once(data, model, length):
    items = data.draw(st.lists(st.sampled_from(ITEMS), unique=True))
    fillers = data.draw(st.lists(st.sampled_from(FILLERS), min_size=1))
    line = " ".join(data.draw(st.permutations(items + fillers)) + ["veo"] * length)
    (output,) = translate(line, model=model)
    assert [output.count(item) for item in items] == [1] * len(items)
    tags = re.compile("</?b>")
    assert tags.findall(output) == tags.findall(line)


@given(
    st.text(
        st.sampled_from("aB1 .<>/*_[]()%{}\\&;|`-\t\n\r\x1f\ue000🙂船")
        | st.characters(codec="utf-8")
    )
)
def test_any_line_gives_one_line_and_only_a_blank_gives_a_blank(line):
    (output,) = translate(line)
    assert len(output.splitlines()) <= 1
    assert output.strip() or not any(character.isalnum() for character in line)


def test_each_sentence_is_encoded_once(monkeypatch):
    encoded, encode = [], Translator.encode

    def watched(translator, lines, language):
        encoded.extend(line for line in lines if len(line) > 1)  # letters are looked up alone
        return encode(translator, lines, language)

    monkeypatch.setattr(Translator, "encode", watched)
    translate("Llueve. Veo un barco.", "- Ven!", "Veo barcos.")
    sentences = [text for text in encoded if text not in stand_ins.NAMES]
    assert sentences == ["Llueve.", "Veo un barco.", "Ven!", "Veo barcos."]
