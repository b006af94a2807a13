"""The model of ``align --train``, which is trained again only if its training data have changed."""

import logging
import os
from dataclasses import replace

from svmhtk.alignment.files import AlignmentFiles
from svmhtk.alignment.journal import AlignmentJournal, AudioIdentity
from svmhtk.batch.jobs import Done
from svmhtk.bundled import ENGLISH
from svmhtk.corpus.manifest import manifest_of_folder
from svmhtk.errors import listing
from svmhtk.formats.config import Config
from svmhtk.frontend.settings import FrontEnd, with_front_end
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.lexicon.text_options import TextOptions
from svmhtk.recipes.run import run_recipe
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import file_digest

log = logging.getLogger(__name__)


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
    start, pronouncer = _start(text, files, config, silence)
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
    text: TextOptions, files: AlignmentFiles, config: Config, silence: str | None
) -> tuple[ModelSystem | None, Pronouncer]:
    """Return the bundled model, or None if it cannot take these features or these phones."""
    if silence or FrontEnd.from_config(config).extracts_features:
        reason = "--silence is given" if silence else "-C has its own features"
    else:
        system = ModelSystem.load(ENGLISH, config)
        pronouncer = text.pronouncer(system.source.topology.phones)
        assert pronouncer.phone_map
        words = (word for turn in files.corpus.turns for word in pronouncer.read(turn.text))
        rows = pronouncer.phone_map.table_for(words)
        if not (unread := [phone for phone, _, model_phones in rows if model_phones is None]):
            return system, pronouncer
        reason = f"some phones are not in IPA or X-SAMPA, or in a --phone-map: {listing(unread)}"
    log.warning("training from nothing, which needs an hour of speech or so, since %s", reason)
    return None, replace(text, phone_map=None).pronouncer(None)
