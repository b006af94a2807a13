"""Every text format gives the same result however an editor has saved it."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest
from oracles import TOOLS

TEXT_FORMATS = [
    "config", "dictionary", "pronunciations", "grammar", "HMM list", "MMF", "MLF", "SLF", "script",
    "ARPA", "questions", "speakers", "TextGrid", "LIBSVM", "ranges", "classes", "priors", "means",
    "LIBSVM rows", "CSV", "talk.srt", "talk.vtt", "talk.eaf", "whisper.json", "whisper.tsv",
    "fave.txt", "audacity.txt", "phrases.lab", "timit.txt", "stamped.txt", "chronological.TextGrid",
]  # fmt: skip
FORMS = {
    "Windows": lambda text: text.replace(b"\n", b"\r\n"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "no last newline": lambda text: text.rstrip(b"\n"),
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
    "trailing blanks": lambda text: text.replace(b"\n", b" \t\n"),
    "tabs": lambda text: re.sub(rb'("[^"\n]*")| ', lambda found: found[1] or b"\t", text),
}
OTHER_CASE = {  # of the keywords, in the formats whose own programs allow it
    "config": lambda text: text.lower(),
    "MMF": lambda text: re.sub(rb"<\w+>", lambda found: found[0].swapcase(), text),
    "questions": lambda text: text.replace(b"QS", b"qs"),
}


def plain(value):
    """Reduce a reader's result to lists, without the places that it keeps for messages."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "items"):
        return [(k, plain(own)) for k, own in value.items() if k not in ("path", "place", "line")]
    if isinstance(value, list | tuple):
        return [plain(own) for own in value]
    return value


@pytest.fixture(scope="module")
def readers():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(TOOLS / "fuzz")
        module = importlib.import_module("readers")
    found = {reader.name: reader for reader in module.all_readers()}
    return found | {"SLF": found["SLF"]._replace(read=module.read_slf)}


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_ordinary_forms(readers, name, tmp_path):
    reader = readers[name]
    path = Path(tmp_path, f"file{reader.extension}")
    path.write_bytes(reader.sound)
    wanted = plain(reader.read(str(path)))
    assert wanted
    forms = FORMS | ({"case": OTHER_CASE[name]} if name in OTHER_CASE else {})
    if reader.extension:  # a transcript keeps the tabs that were typed between its words
        del forms["tabs"]
    for form, changed in forms.items():
        path.write_bytes(changed(reader.sound))
        assert plain(reader.read(str(path))) == wanted, form
