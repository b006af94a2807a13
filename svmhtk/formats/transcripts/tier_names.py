"""What a tier's name says of its contents."""

import re

_WORDS_FOR_NOTES = frozenset(
    re.findall(
        r"\w+",
        """
        note notes comment comments commentary remark remarks translation translations transl
        gloss glosses style styles noise noises nonspeech background music gesture gestures gaze
        event events topic topics task tasks code codes coding metadata doubts
        pos morph morphs morphemes morphology ipa phonetic tones tobi
        notas comentario comentarios traducción traduccion glosa ruido
        commentaire commentaires traduction remarques bruit kommentar kommentare notizen übersetzung
        """,
    )
)
_TOOLBOX_NOTES = re.compile(r"(?:f[ten]|g[enl]|mb|ps|nt)@")  # as in ft@Ana
_WORDS_FOR_UTTERANCES = {
    "utterance", "utterances", "utt", "sentence", "sentences", "phrase", "phrases", "ipu", "ipus",
    "transcript", "transcription", "orthography", "orthographic", "ortho",
    "text", "txt", "tx", "trn",
}  # fmt: skip


def words_in(name: str) -> list[str]:
    """Split a name at punctuation, digits and capitals: ``FreeTranslation_2`` has two words."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def names_notes(name: str) -> bool:
    """Tell whether a tier of this name holds notes, translations or the like, and not speech."""
    return not _WORDS_FOR_NOTES.isdisjoint(words_in(name)) or bool(_TOOLBOX_NOTES.match(name))


def names_utterances(name: str) -> bool:
    """Tell whether a tier of this name holds what was said."""
    return not _WORDS_FOR_UTTERANCES.isdisjoint(words_in(name)) and not names_notes(name)
