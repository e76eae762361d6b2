"""Generates simple sentences in English, Spanish and Portuguese at once.

The words and rules are model-written. Articles and adjectives agree with their noun, verbs with
their subject, and adjectives follow the noun in Spanish and Portuguese but precede it in English.
"""

import random
from collections.abc import Iterator
from typing import NamedTuple

LANGUAGES = ("en", "es", "pt")


def _table(text: str) -> list[dict[str, list[str]]]:
    """A row for each meaning; in a row, each language's forms with commas between them."""
    rows = (line.split("|") for line in text.strip().splitlines())
    return [
        {c: cell.strip().split(",") for c, cell in zip(LANGUAGES, r, strict=True)} for r in rows
    ]


# Singular, plural and gender.
_PEOPLE = _table("""
    friend,friends       | amigo,amigos,m         | amigo,amigos,m
    doctor,doctors       | médico,médicos,m       | médico,médicos,m
    teacher,teachers     | profesora,profesoras,f | professora,professoras,f
    woman,women          | mujer,mujeres,f        | mulher,mulheres,f
    soldier,soldiers     | soldado,soldados,m     | soldado,soldados,m
    sister,sisters       | hermana,hermanas,f     | irmã,irmãs,f
    pilot,pilots         | piloto,pilotos,m       | piloto,pilotos,m
    painter,painters     | pintora,pintoras,f     | pintora,pintoras,f
""")
_FOOD = _table("""
    tomato,tomatoes      | tomate,tomates,m       | tomate,tomates,m
    orange,oranges       | naranja,naranjas,f     | laranja,laranjas,f
    cheese,cheeses       | queso,quesos,m         | queijo,queijos,m
    pear,pears           | pera,peras,f           | pera,peras,f
    soup,soups           | sopa,sopas,f           | sopa,sopas,f
""")
_WRITINGS = _table("""
    book,books           | libro,libros,m         | livro,livros,m
    letter,letters       | carta,cartas,f         | carta,cartas,f
    poem,poems           | poema,poemas,m         | poema,poemas,m
    story,stories        | historia,historias,f   | história,histórias,f
""")
_THINGS = _table("""
    house,houses         | casa,casas,f           | casa,casas,f
    table,tables         | mesa,mesas,f           | mesa,mesas,f
    boat,boats           | barco,barcos,m         | barco,barcos,m
    door,doors           | puerta,puertas,f       | porta,portas,f
    bicycle,bicycles     | bicicleta,bicicletas,f | bicicleta,bicicletas,f
""")
# Masculine and feminine singular; the plural adds an s.
_OF_PEOPLE = _table("""
    tall      | alto,alta           | alto,alta
    sad       | triste,triste       | triste,triste
    rich      | rico,rica           | rico,rica
    tired     | cansado,cansada     | cansado,cansada
""")
_OF_FOOD = _table("""
    fresh     | fresco,fresca       | fresco,fresca
    expensive | caro,cara           | caro,cara
    delicious | delicioso,deliciosa | delicioso,deliciosa
""")
_OF_WRITINGS = _table("""
    long      | largo,larga         | longo,longa
    famous    | famoso,famosa       | famoso,famosa
    short     | corto,corta         | curto,curta
""")
_OF_THINGS = _table("""
    white     | blanco,blanca       | branco,branca
    green     | verde,verde         | verde,verde
    new       | nuevo,nueva         | novo,nova
    small     | pequeño,pequeña     | pequeno,pequena
""")
# Singular and plural. What a verb can take is what lets a model match words across languages.
_VERBS = [
    (_table("eats,eat | come,comen | come,comem"), _FOOD, _OF_FOOD),
    (_table("prepares,prepare | prepara,preparan | prepara,preparam"), _FOOD, _OF_FOOD),
    (_table("writes,write | escribe,escriben | escreve,escrevem"), _WRITINGS, _OF_WRITINGS),
    (_table("publishes,publish | publica,publican | publica,publicam"), _WRITINGS, _OF_WRITINGS),
    (_table("paints,paint | pinta,pintan | pinta,pintam"), _THINGS, _OF_THINGS),
    (_table("sells,sell | vende,venden | vende,vendem"), _THINGS, _OF_THINGS),
    (_table("buys,buy | compra,compran | compra,compram"), _THINGS, _OF_THINGS),
]
# Masculine, feminine, and their plurals.
_DETERMINERS = _table("""
    the,the,the,the       | el,la,los,las         | o,a,os,as
    a,a,some,some         | un,una,unos,unas      | um,uma,uns,umas
    this,this,these,these | este,esta,estos,estas | este,esta,estes,estas
""")
_TIMES = _table("""
    today      | hoy      | hoje
    now        | ahora    | agora
    here       | aquí     | aqui
    in silence | en silencio | em silêncio
""")

Word = dict[str, list[str]]


class _NounPhrase(NamedTuple):
    determiner: Word
    noun: Word
    adjective: Word | None
    is_plural: bool

    def words(self, language: str) -> list[str]:
        noun = self.noun[language][self.is_plural]
        is_feminine = self.noun[language][-1] == "f"
        determiner = self.determiner[language][2 * self.is_plural + is_feminine]
        if language == "en":
            words = [*(self.adjective["en"] if self.adjective else []), noun]
            return ["an" if determiner == "a" and words[0][0] in "aeiou" else determiner, *words]
        if self.adjective is None:
            return [determiner, noun]
        return [determiner, noun, self.adjective[language][is_feminine] + "s" * self.is_plural]


def sentences(seed: int) -> Iterator[dict[str, str]]:
    """Meanings in every language. No meaning comes twice."""
    chance = random.Random(seed)

    def phrase(nouns: list[Word], adjectives: list[Word]) -> _NounPhrase:
        adjective = chance.choice(adjectives) if chance.random() < 0.6 else None
        is_plural = chance.random() < 0.4
        return _NounPhrase(chance.choice(_DETERMINERS), chance.choice(nouns), adjective, is_plural)

    seen = set()
    while True:
        (verb,), nouns, adjectives = chance.choice(_VERBS)
        subject, object_ = phrase(_PEOPLE, _OF_PEOPLE), phrase(nouns, adjectives)
        time = chance.choice(_TIMES) if chance.random() < 0.4 else None
        meaning = {}
        for code in LANGUAGES:
            words = [*subject.words(code), verb[code][subject.is_plural], *object_.words(code)]
            meaning[code] = " ".join(words + (time[code] if time else [])).capitalize() + "."
        if meaning["en"] not in seen:
            seen.add(meaning["en"])
            yield meaning
