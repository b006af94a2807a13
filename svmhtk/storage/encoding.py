"""Names as bytes. HTK's files have no encoding, so bytes that are not UTF-8 must come back."""


def to_bytes(text: str) -> bytes:
    """Return the bytes that a name was read from."""
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    """Return the name that these bytes spell, whatever their encoding."""
    return data.decode("utf-8", "surrogateescape")
