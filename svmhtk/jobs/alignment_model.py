"""The model of ``align --train``, which is trained again only if its training data have changed."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from statistics import fmean

from svmhtk.alignment.excerpts import excerpts_of
from svmhtk.alignment.files import AlignmentFiles
from svmhtk.alignment.journal import AlignmentJournal, AudioIdentity
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.batch.jobs import Done
from svmhtk.bundled import ENGLISH
from svmhtk.corpus.folders import FolderCorpus
from svmhtk.corpus.manifest import manifest_of_folder
from svmhtk.corpus.speakers import spread_out
from svmhtk.errors import SvmhtkError, listing
from svmhtk.formats.config import Config
from svmhtk.formats.sources import open_recording
from svmhtk.frontend.settings import FrontEnd, with_front_end
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.lexicon.text_options import TextOptions
from svmhtk.recipes.run import run_recipe
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import file_digest

log = logging.getLogger(__name__)

_EXCERPTS = 20
_LEAST_GAIN, _GOOD_GAIN = 0.05, 0.15  # of their anchors; most languages have 0.3
_SECONDS_TO_DO_WITHOUT = 1800  # with so much speech, only a good start is worth having


def train_for_alignment(
    text: TextOptions,
    files: AlignmentFiles,
    journal: AlignmentJournal,
    *,
    config: Config,
    silence: str | None,
    resources: Resources,
) -> tuple[str, Pronouncer]:
    """Train on the corpus of ``files``, unless that has been done.

    Return the model's path, and the pronouncer that suits it.
    """
    corpus = replace(files.corpus, failures=[])  # which are reported once, with the alignments
    names = {recording.name for recording in corpus.recordings}
    start, pronouncer = _start(text, corpus, config, silence)
    if start:
        config = with_front_end(config, start.model.front_end, start.name)
    with files.writing_model() as path:
        manifest = manifest_of_folder(corpus, pronouncer, config=config, skip_bad=True)
        key = journal.key(
            [
                AudioIdentity.of(found.entry).checksum
                for found in corpus.found
                if found.name in names
            ],
            [(turn.entry.segment, turn.speaker, turn.text) for turn in corpus.turns],
            [utterance.words for utterance in manifest.utterances],
            manifest.dictionary.contents(),
            [str(setting) for setting in manifest.config.settings],
            silence,
            start and file_digest(start.paths[0]),
        )
        earlier = journal.recall(key)
        if earlier and os.path.isfile(path) and earlier.result == file_digest(path):
            log.info("%s was trained on these very recordings and words, and is used again", path)
        else:
            settings = RecipeSettings(silence=silence).only_for_alignment()
            run_recipe(manifest, settings, path, resources, start=start)
            journal.add(key, Done(seconds=0.0, result=file_digest(path)))
    return path, pronouncer


def _start(
    text: TextOptions, corpus: FolderCorpus, config: Config, silence: str | None
) -> tuple[ModelSystem | None, Pronouncer]:
    """Return the bundled model, or None if it cannot take these features, phones or sounds."""
    reason: str | None
    if silence or FrontEnd.from_config(config).extracts_features:
        reason = "--silence is given" if silence else "-C has its own features"
    else:
        system = ModelSystem.load(ENGLISH, config)
        pronouncer = text.pronouncer(system.source.topology.phones)
        if not (reason := _obstacle(system, pronouncer, corpus)):
            return system, pronouncer
    log.warning("training from nothing, which needs an hour of speech or so, since %s", reason)
    return None, replace(text, phone_map=None).pronouncer(None)


def _obstacle(system: ModelSystem, pronouncer: Pronouncer, corpus: FolderCorpus) -> str | None:
    """Any small letters pass for X-SAMPA, so a sample must show that they sound as they would."""
    assert pronouncer.phone_map
    words = {turn.entry.name: pronouncer.read(turn.text) for turn in corpus.turns}
    rows = pronouncer.phone_map.table_for(chain.from_iterable(words.values()))
    if unread := [phone for phone, _, model_phones in rows if model_phones is None]:
        return f"some phones are not in IPA or X-SAMPA, or in a --phone-map: {listing(unread)}"
    aligner, gains = RecordingAligner(system), []
    excerpts = [
        entry for one in corpus.recordings for turn in one.turns for entry in excerpts_of(one, turn)
    ]
    for entry in spread_out(excerpts)[:_EXCERPTS]:
        with suppress(SvmhtkError, OSError), open_recording(entry) as audio:
            sound = aligner.sound_of(audio, entry.name)
            gains.append(aligner.rough_gain(sound, words[entry.name], entry.name))
    is_long = sum(one.seconds for one in corpus.recordings) >= _SECONDS_TO_DO_WITHOUT
    if gains and fmean(gains) < (_GOOD_GAIN if is_long else _LEAST_GAIN):
        return "the speech does not sound like the English phones that stand for the dictionary's"
    return None
