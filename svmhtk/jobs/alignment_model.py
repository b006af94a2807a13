"""The model of ``align --train``, which is trained again only if its training data have changed."""

import logging
import os
from dataclasses import replace

from svmhtk.alignment.files import AlignmentFiles
from svmhtk.alignment.journal import AlignmentJournal, AudioIdentity
from svmhtk.batch.jobs import Done
from svmhtk.corpus.manifest import manifest_of_folder
from svmhtk.formats.config import Config
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.recipes.run import run_recipe
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import file_digest

log = logging.getLogger(__name__)


def train_for_alignment(
    pronouncer: Pronouncer,
    files: AlignmentFiles,
    journal: AlignmentJournal,
    *,
    config: Config,
    silence: str | None,
    resources: Resources,
) -> str:
    """Train a model on the corpus of ``files``, unless that has been done. Return its path."""
    corpus = replace(files.corpus, failures=[])  # which are reported once, with the alignments
    names = {recording.name for recording in corpus.recordings}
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
        )
        earlier = journal.recall(key)
        if earlier and os.path.isfile(path) and earlier.result == file_digest(path):
            log.info("%s was trained on these very recordings and words, and is used again", path)
        else:
            settings = RecipeSettings(silence=silence).only_for_alignment()
            run_recipe(manifest, settings, path, resources)
            journal.add(key, Done(seconds=0.0, result=file_digest(path)))
    return path
