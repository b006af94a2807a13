"""The table of the words that no dictionary has, with the phones that they were given."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from svmhtk.errors import listing
from svmhtk.formats.spreadsheets import tsv_line
from svmhtk.lexicon.pronouncer import Origin, Pronouncer, WrittenWord

log = logging.getLogger(__name__)

_LEAST_WORDS_OF_A_LANGUAGE = 10
_FOREIGN_SHARE = 0.3  # of a text's words; names and slips are far fewer


class UnknownWords:
    """Those among a corpus's ``words``, the commonest first."""

    def __init__(self, words: Sequence[WrittenWord], pronouncer: Pronouncer) -> None:
        self._counts = Counter(part for word in words for part in word.unknown_parts)
        self._total, self._pronouncer = len(words), pronouncer

    def lines(self) -> Iterator[str]:
        """Yield the table, which serves as a dictionary once it is corrected."""
        yield tsv_line(("word", "count", "aligned_as", "phones", "near_matches"))
        for word, count in self._counts.most_common():
            phones = " ".join(word.variants[0].phones)
            near_matches = " ".join(self._pronouncer.near_matches(word.spelling))
            yield tsv_line((word.spelling, str(count), str(word.origin), phones, near_matches))

    def report(self, path: str) -> None:
        """Log what the table at ``path`` holds."""
        words = [word for word, _ in self._counts.most_common()]
        guessed = sum(word.origin == Origin.GUESSED for word in words)
        if rules := self._pronouncer.rules:
            log.info("the rules of %s pronounce %d words (see %s)", rules.name, guessed, path)
            if unread := [word.spelling for word in words if word.origin == Origin.NOISE]:
                log.warning("%d that they cannot read are noise: %s", len(unread), listing(unread))
        elif words:
            message = "the dictionary lacks %d words, of which %d were guessed: %s (see %s)"
            log.warning(message, len(words), guessed, listing([w.spelling for w in words]), path)
            is_much = self._counts.total() > _FOREIGN_SHARE * self._total
            if is_much and len(words) >= _LEAST_WORDS_OF_A_LANGUAGE:
                log.warning("is the text in another language than the dictionary? (see --language)")
