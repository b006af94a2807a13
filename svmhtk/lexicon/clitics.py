"""Words that lean on a neighbour and are written with it: l'ami, Anna's, it'll."""

from functools import cache

from svmhtk.lexicon.characters import folded
from svmhtk.lexicon.guessing import Phones
from svmhtk.lexicon.lookup import Lexicon
from svmhtk.lexicon.words import SpokenWord, Variant

# CMUdict lacks most of these endings, and its 's is the letter's name. So they are taken from the
# dictionary's own contractions of these hosts, which serves any phone set.
_ENGLISH_HOSTS = {
    "'s": (
        "dog",
        "cat",
        "boss",
        "rose",
        "bush",
        "church",
        "judge",
        "ship",
        "book",
        "wife",
        "earth",
    ),
    "'ll": ("it", "he"),
    "'d": ("he", "it"),
    "'ve": ("could", "we"),
    "'re": ("what", "they"),
    "'m": ("i",),
    "n't": ("is", "do"),
}
_MOST_CLITICS = 3  # on each side of a word


class Clitics:
    """The clitics of a dictionary: its words that start or end with an apostrophe."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._english_endings = cache(self._find_english_endings)

    def split(self, word: str) -> tuple[list[str], str, list[str]]:
        """Take clitics off a normalised word until the dictionary has the rest, or none is left."""
        proclitics: list[str] = []
        enclitics: list[str] = []
        while not self._lexicon.variants(word) and len(proclitics + enclitics) < 2 * _MOST_CLITICS:
            first, _, rest = word.partition("'")
            host, _, last = word.rpartition("'")
            endings = [f"'{last}", f"{host[-1:]}'{last}"] if host and last else []
            ending = next((one for one in endings if one != word and self.alone(one)), "")
            leads = bool(first and rest and self._lexicon.variants(f"{first}'"))
            is_english = bool(self._english_endings(folded(ending)))  # feelin's is not feelin' s
            has_host = bool(self._lexicon.variants(word.removesuffix(ending)))
            if ending and (is_english or has_host or not leads):
                word = word.removesuffix(ending)
                enclitics.insert(0, ending)
            elif leads:
                word = rest
                proclitics.append(f"{first}'")
            else:
                break
        return proclitics, word, enclitics

    def alone(self, clitic: str) -> list[Variant]:
        """Return all the pronunciations of a word that may be a clitic."""
        endings = [Variant(phones) for phones in self._english_endings(folded(clitic)).values()]
        return list(dict.fromkeys([*endings, *self._lexicon.variants(clitic)]))

    def after(self, host: SpokenWord, enclitic: str) -> SpokenWord:
        """Return an enclitic as it is said after a word. The last phone decides for 's."""
        spelling = folded(enclitic)
        endings = self._english_endings(spelling)
        if spelling == "'s" and endings:
            usual = next(iter(endings.values()))
            options = [endings.get(variant.phones[-1], usual) for variant in host.variants]
        else:
            options = list(endings.values())
        variants = list(map(Variant, dict.fromkeys(options))) or self._lexicon.variants(enclitic)
        return SpokenWord(spelling, tuple(variants))

    def _find_english_endings(self, clitic: str) -> dict[str, Phones]:
        """Return what the clitic adds to each host that the dictionary has, by its last phone."""
        hosts = _ENGLISH_HOSTS.get(clitic, ())
        endings = {}
        for host in hosts:
            alone, joined = self._phones(host), self._phones(host + clitic)
            if alone and len(joined) > len(alone):
                endings[alone[-1]] = joined[len(alone) :]
        return endings if hosts and self._phones(hosts[0] + clitic) else {}

    def _phones(self, word: str) -> Phones:
        return self._lexicon.first_phones(word)
