"""Match a dictionary's names for phones with those of an HMM list."""

from collections.abc import Iterable


class PhoneNames:
    """The phones of an HMM list, which a dictionary may spell in another case or with stress."""

    def __init__(self, phones: Iterable[str]) -> None:
        self.phones = set(phones)
        self._by_small_letters = {phone.lower(): phone for phone in sorted(self.phones)}

    def find(self, phone: str) -> str | None:
        """Return the list's name for a phone, or None. CMUdict's AH0 may be ah, for example."""
        for spelling in (phone, phone[:-1] if phone.endswith(tuple("012")) else phone):
            if spelling in self.phones:
                return spelling
            if spelling.lower() in self._by_small_letters:
                return self._by_small_letters[spelling.lower()]
        return None
