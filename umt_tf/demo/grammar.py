"""Generates simple sentences in English, Spanish and Portuguese at once.

The rules are model-written. Articles and adjectives agree with their noun, verbs with their
subject, and adjectives follow the noun in Spanish and Portuguese but precede it in English.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from umt_tf.demo import lexicon
from umt_tf.demo.lexicon import LANGUAGES, Word

Phrase = dict[str, str]  # by language

_DETERMINER_SKEW = 2.0  # habits of grammar are firmer than the choice of a word
_CHANCE_OF_ADJECTIVE = {"a": 0.9, "the": 0.3, "this": 0.2}  # what is new needs describing


class _NounPhrase(NamedTuple):
    determiner: Word
    noun: Word
    adjective: Word | None
    is_plural: bool

    def text(self, language: str) -> str:
        forms = self.noun.forms[language]
        words, is_feminine = [forms[self.is_plural]], forms[-1] == "f"
        determiner = self.determiner.forms[language][2 * self.is_plural + is_feminine]
        if self.adjective and language == "en":
            words.insert(0, self.adjective.forms[language][0])
        elif self.adjective:
            words.append(self.adjective.forms[language][is_feminine] + "s" * self.is_plural)
        if language == "en" and determiner == "a" and words[0][0] in "aeiou":
            determiner = "an"
        return " ".join([determiner, *words]).strip()


class _Speaker(random.Random):
    def sentence(self) -> Phrase:
        person = self._pick(list(lexicon.PEOPLE))
        name, actions, places = lexicon.PEOPLE[person]
        action, is_plural = self._pick(actions), self._happens(0.25)
        # A subject is someone who is known already.
        is_named = not is_plural and self._happens(0.25)
        subject = _name(name) if is_named else self._noun_phrase(person, ["the"], is_plural)
        verb = lexicon.VERBS[action]
        objects, determiners = verb.company
        phrases = [
            subject,
            _form(verb, is_plural),
            self._noun_phrase(self._pick(objects), determiners, self._happens(0.3)),
        ]
        if self._happens(0.3):
            others = [each.name for each in lexicon.PEOPLE.values() if each.name != name]
            phrases += [_form(lexicon.PHRASES["for"]), _name(self._pick(others))]
        if self._happens(0.4):
            phrases.append(_form(lexicon.PHRASES[self._pick(places)]))
        elif self._happens(0.4):
            phrases += [_form(a) for a in lexicon.ADVERBS.values() if action in a.company[0]]
        texts = {code: " ".join(phrase[code] for phrase in phrases) for code in LANGUAGES}
        return {code: f"{text[0].upper()}{text[1:]}." for code, text in texts.items()}

    def _noun_phrase(self, name: str, determiners: Sequence[str], is_plural: bool) -> Phrase:
        noun = lexicon.NOUNS[name]
        determiner = self._pick(determiners, _DETERMINER_SKEW)
        is_described = self._happens(_CHANCE_OF_ADJECTIVE[determiner])
        adjective = lexicon.ADJECTIVES[self._pick(noun.company[0])] if is_described else None
        phrase = _NounPhrase(lexicon.DETERMINERS[determiner], noun, adjective, is_plural)
        return {code: phrase.text(code) for code in LANGUAGES}

    def _pick(self, words: Sequence[str], skew: float = 1.0) -> str:
        """By Zipf's law: the n-th word is 1/n times as common as the first."""
        return self.choices(words, [rank**-skew for rank in range(1, len(words) + 1)])[0]

    def _happens(self, chance: float) -> bool:
        return self.random() < chance


def _name(name: str) -> Phrase:
    return dict.fromkeys(LANGUAGES, name)


def _form(word: Word, number: int = 0) -> Phrase:
    return {code: forms[number] for code, forms in word.forms.items()}


def sentences(seed: int) -> Iterator[Phrase]:
    """Meanings in every language. No meaning comes twice, so later ones are less usual."""
    speaker, seen = _Speaker(seed), set()
    while True:
        meaning = speaker.sentence()
        if meaning["en"] not in seen:
            seen.add(meaning["en"])
            yield meaning
