import sys

import pytest
import regex
from hypothesis import example, given
from hypothesis import strategies as st
from sacremoses import MosesPunctNormalizer

from umt_tf.text import moses

LIBRARY = {
    code: MosesPunctNormalizer(code, pre_replace_unicode_punct=True) for code in ("en", "es", "gu")
}
PATTERNS = {
    pattern
    for library in LIBRARY.values()
    for pattern, _ in [*library.REPLACE_UNICODE_PUNCTUATION, *library.substitutions]
}
PARTS = sorted({*"".join(PATTERNS), *PATTERNS, "\r", "\t", "ક"})


@pytest.mark.parametrize("code", LIBRARY)
@given(st.lists(st.sampled_from(PARTS) | st.sampled_from('a1 .,"()\xa0')).map("".join))
@example('(a) , 5 % l\u2019a l\u2018a 1\xa02 a\xa0? a\xa0! "a", "b." c ( d )\r\u3002 \uff0e  e')
def test_the_output_is_that_of_sacremoses(code, text):
    assert moses.moses_normalizer(code)(text) == LIBRARY[code].normalize(text)


def test_no_rule_runs_on_an_ordinary_line():
    assert not [p for p in PATTERNS if moses._needed(p) in "A plain line, with 2 signs."]


def test_a_printable_line_has_no_character_that_the_paper_profile_removes():
    printable = "".join(filter(str.isprintable, map(chr, range(sys.maxunicode + 1))))
    assert not regex.search(r"\p{C}", printable)
