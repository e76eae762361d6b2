"""The words of the demo's three languages, and the company that each keeps. All is model-written.

Monolingual text can show that `mulher` is `mujer` only if no other word is used as those two are.
So, as in real text, each person does their own things in their own places, each verb has its
objects, and each noun its adjectives. The names, and many of the Spanish and Portuguese words, are
spelt alike, and they anchor the rest. Every list of company has the commonest word first.
"""

from typing import NamedTuple

LANGUAGES = ("en", "es", "pt")


class Word(NamedTuple):
    forms: dict[str, list[str]]  # by language
    company: list[list[str]]  # other words, by their first English form


class Person(NamedTuple):
    name: str
    verbs: list[str]
    places: list[str]


def _table(text: str) -> dict[str, Word]:
    """A row has each language's forms with commas between them, and then its lists of company."""
    words = {}
    for row in text.strip().splitlines():
        cells = [cell.strip().split(",") for cell in row.split("|")]
        words[cells[0][0]] = Word(dict(zip(LANGUAGES, cells, strict=False)), cells[3:])
    return words


# Singular, plural and gender. Then their adjectives.
NOUNS = _table("""
    woman,women        | mujer,mujeres,f        | mulher,mulheres,f        | rich,tall
    teacher,teachers   | profesora,profesoras,f | professora,professoras,f | sad,tall
    friend,friends     | amigo,amigos,m         | amigo,amigos,m           | tired,sad
    cook,cooks         | cocinero,cocineros,m   | cozinheiro,cozinheiros,m | busy,tired
    painter,painters   | pintora,pintoras,f     | pintora,pintoras,f       | famous,rich
    soldier,soldiers   | soldado,soldados,m     | soldado,soldados,m       | tall,busy
    boat,boats         | barco,barcos,m         | barco,barcos,m           | new,fast,white
    house,houses       | casa,casas,f           | casa,casas,f             | small,white,new
    bicycle,bicycles   | bicicleta,bicicletas,f | bicicleta,bicicletas,f   | fast,expensive
    door,doors         | puerta,puertas,f       | porta,portas,f           | green,heavy
    table,tables       | mesa,mesas,f           | mesa,mesas,f             | heavy,small
    book,books         | libro,libros,m         | livro,livros,m           | famous,expensive
    letter,letters     | carta,cartas,f         | carta,cartas,f           | long,sad
    poem,poems         | poema,poemas,m         | poema,poemas,m           | sad,famous,long
    soup,soups         | sopa,sopas,f           | sopa,sopas,f             | delicious,green
    cheese,cheeses     | queso,quesos,m         | queijo,queijos,m         | fresh,expensive
    tomato,tomatoes    | tomate,tomates,m       | tomate,tomates,m         | green,fresh
    orange,oranges     | naranja,naranjas,f     | laranja,laranjas,f       | ripe,delicious
""")
PEOPLE = {
    "woman": Person("Ana", ["buys", "sells", "reads"], ["at the market", "in Lima"]),
    "teacher": Person("Laura", ["reads", "writes"], ["at school", "in the library"]),
    "friend": Person("Pedro", ["eats", "writes", "buys"], ["at the hotel", "in the library"]),
    "cook": Person("Carlos", ["prepares", "cuts", "eats"], ["at the restaurant", "at the hotel"]),
    "painter": Person("Sara", ["paints", "sells"], ["in the park", "at the market"]),
    "soldier": Person("Daniel", ["repairs", "paints", "cuts"], ["in Lima", "in the park"]),
}
# Singular and plural. Then its objects, and their determiners. Some verbs take only things that are
# known already, which shows that the Portuguese `a` is "the" and not "a".
VERBS = _table("""
    buys,buy         | compra,compran   | compra,compram   | boat,book,cheese,house | a,the,this
    sells,sell       | vende,venden     | vende,vendem     | house,bicycle,orange   | the,this
    reads,read       | lee,leen         | lê,leem          | book,letter,poem       | the,this
    writes,write     | escribe,escriben | escreve,escrevem | letter,poem,book       | a,this,the
    eats,eat         | come,comen       | come,comem       | orange,soup,cheese     | a,the,this
    prepares,prepare | prepara,preparan | prepara,preparam | soup,tomato            | a,the,this
    cuts,cut         | corta,cortan     | corta,cortam     | cheese,tomato,orange   | the,this
    paints,paint     | pinta,pintan     | pinta,pintam     | door,house,table,boat  | the,this
    repairs,repair   | repara,reparan   | repara,reparam   | bicycle,boat,door      | the,this
""")
# Masculine and feminine singular; the plural adds an s.
ADJECTIVES = _table("""
    tall      | alto,alta           | alto,alta
    sad       | triste,triste       | triste,triste
    rich      | rico,rica           | rico,rica
    tired     | cansado,cansada     | cansado,cansada
    busy      | ocupado,ocupada     | ocupado,ocupada
    famous    | famoso,famosa       | famoso,famosa
    fresh     | fresco,fresca       | fresco,fresca
    ripe      | maduro,madura       | maduro,madura
    expensive | caro,cara           | caro,cara
    delicious | delicioso,deliciosa | delicioso,deliciosa
    long      | largo,larga         | longo,longa
    white     | blanco,blanca       | branco,branca
    green     | verde,verde         | verde,verde
    new       | nuevo,nueva         | novo,nova
    small     | pequeño,pequeña     | pequeno,pequena
    fast      | rápido,rápida       | rápido,rápida
    heavy     | pesado,pesada       | pesado,pesada
""")
# Masculine, feminine, and their plurals. An indefinite plural is bare.
DETERMINERS = _table("""
    the,the,the,the       | el,la,los,las         | o,a,os,as
    a,a,,                 | un,una,,              | um,uma,,
    this,this,these,these | este,esta,estos,estas | este,esta,estes,estas
""")
# Then the verbs that they go with.
ADVERBS = _table("""
    today      | hoy         | hoje        | buys,sells
    now        | ahora       | agora       | eats,prepares
    in silence | en silencio | em silêncio | reads,writes
    with care  | con cuidado | com cuidado | cuts,paints,repairs
""")
PHRASES = _table("""
    at the market     | en el mercado     | no mercado
    at the hotel      | en el hotel       | no hotel
    at the restaurant | en el restaurante | no restaurante
    at school         | en la escuela     | na escola
    in the library    | en la biblioteca  | na biblioteca
    in the park       | en el parque      | no parque
    in Lima           | en Lima           | em Lima
    for               | para              | para
""")
