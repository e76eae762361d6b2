"""The rules of `--minutes` for the flags that preparation fixes."""

import regex

from umt_tf.config.codes import language_of
from umt_tf.config.corpora import parse_data
from umt_tf.config.data import TRANSLITERATED
from umt_tf.sizing.draft import Draft
from umt_tf.sizing.operations import STATE_BYTES, Operations
from umt_tf.sizing.pace import Activity, Pace
from umt_tf.sizing.routes import RATES_WIDTH
from umt_tf.sizing.survey import Survey
from umt_tf.text.devanagari import from_devanagari, to_devanagari
from umt_tf.text.scripts import main_script
from umt_tf.text.special import FIRST_LEARNED

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_MAX_LENGTH = 128  # there is no padding to pay for, so short text needs no lower limit
_PIECES, _PIECES_OF_A_LANGUAGE = 2000, 700  # at `RATES_WIDTH`
_LINES_FOR_A_PIECE = 20
_MANY_CHARACTERS = 1000
_ENCODING_SHARE = 0.2  # of the time, for the auxiliary pairs
_FEWEST_PAIRS = 1000
_BRIDGE_LINES = (100_000, 1_000_000)


def choose_text_handling(draft: Draft, survey: Survey) -> Draft:
    """The bridge if there is no encoder, and one script if the Indic languages have several."""
    spec = parse_data(draft.recipe.data)
    paired = {c.languages[1] for c in spec.corpora if len(c.languages) == 2}
    relatives = {code for codes in spec.languages.related.values() for code in codes}
    can_bridge = bool(relatives & paired - {*spec.languages.targets})
    draft = draft.propose(lexical_bridge=can_bridge and not draft.recipe.model.encoder)
    if survey.is_prepared:
        return draft
    texts = {code: "\n".join(lines) for code, lines in survey.samples.items()}
    movable = [code for code, text in texts.items() if _survives_devanagari(text, code)]
    scripts = {code: main_script(text[:10_000]) for code, text in texts.items()}
    indic = {
        script for code, script in scripts.items() if code in movable or script == "Devanagari"
    }
    return draft.propose(
        devanagari=tuple(movable) if len(indic) > 1 else (), max_length=_MAX_LENGTH
    )


def _survives_devanagari(text: str, code: str) -> bool:
    if (language := language_of(code)) not in TRANSLITERATED:
        return False
    moved = to_devanagari(text, language)
    return moved != text and from_devanagari(moved, language) == text


def cap_pairs(draft: Draft, survey: Survey, pace: Pace, seconds: float, cache_gib: float) -> Draft:
    """On a CPU, a pair's first reading by --encoder costs as much as three more passes over it."""
    recipe, caps = draft.recipe, []
    if recipe.model.encoder and pace.keeps_states:
        rate = pace.per_second[Activity.ENCODING] / Operations(recipe).pretrained
        room = cache_gib * 2**30 / STATE_BYTES
        tokens = min(_ENCODING_SHARE * seconds * rate, room / 2)
        spec = parse_data(recipe.data)
        names = [c.name for c in spec.corpora if len(c.languages) == 2 and not c.is_mixed_in]
        names.sort(key=lambda name: survey.corpora[name].tokens)
        for place, name in enumerate(names):  # equal parts, and a small corpus's rest goes on
            pairs = survey.corpora[name]
            sides = 1 if pairs.languages[1] in recipe.training.only_into_pivot else 2
            cost = sides * pairs.length
            lines = max(_FEWEST_PAIRS, int(round(tokens / (len(names) - place) / cost, -2)))
            tokens -= cost * min(lines, pairs.lines)
            caps += [f"{name}:{lines}"] * (lines < pairs.lines)
    return draft.propose(cap=tuple(caps))


def choose_vocabulary(draft: Draft, survey: Survey, tokens: float) -> Draft:
    """It grows with the width and the languages, but never past what the text can fill."""
    data, kept = draft.recipe.data, survey.kept(draft.recipe)
    pieces = _PIECES + _PIECES_OF_A_LANGUAGE * len(survey.samples)
    wanted = round(pieces * draft.recipe.model.width / RATES_WIDTH, -2)
    texts = {}
    for code, lines in survey.samples.items():
        fewest = min(extent.lines for extent in kept.values() if code in extent.languages)
        texts[code] = "\n".join(lines[: min(fewest, data.vocab_lines)])
        if code in data.devanagari:
            texts[code] = to_devanagari(texts[code], language_of(code))
    text = "\n".join(texts.values())
    characters, words = len(set(text)), len(set(_WORD.findall(text)))
    has_many = characters > _MANY_CHARACTERS  # the rest of the text then has many more
    size = int(min(wanted + 2 * characters * has_many, FIRST_LEARNED + characters + words))
    return draft.propose(
        vocab_size=max(size, 300),
        vocab_lines=_LINES_FOR_A_PIECE * int(wanted),
        character_coverage=0.9995 if has_many else 1.0,
        bridge_lines=int(min(max(round(tokens / 20, -5), _BRIDGE_LINES[0]), _BRIDGE_LINES[1])),
    )
