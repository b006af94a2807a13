"""The public names. They import what they need late, so that ``import svmhtk`` is quick."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from svmhtk.errors import mismatch

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from svmhtk.hmm.speaker_transforms import SpeakerTransform

FileName = str | os.PathLike[str]


class _WordFields(NamedTuple):
    text: str
    start: float
    end: float
    score: float


class Word(_WordFields):
    """One recognised word, with its share of the path's score.

    Times are in seconds, and ``end`` is exclusive. A word unpacks as those four fields.
    ``confidence`` is its probability of being right, if the decoder was asked for that.
    """

    confidence: float | None = None


def load(path: FileName, *, config: FileName | None = None) -> Model:
    """Open a model file. ``config`` is the ``-C`` of ``score``, which few models need.

    Here and below, bad contents raise ``SvmhtkError``, and a missing file ``OSError``.
    """
    return Model(path, config=config)


class Model:
    """An acoustic model. Any number of threads may share one."""

    def __init__(self, path: FileName, *, config: FileName | None = None) -> None:
        from svmhtk.acoustic.low_rank_scorer import scorer_for
        from svmhtk.acoustic.model_input import ModelInput
        from svmhtk.acoustic.storage import load_model
        from svmhtk.frontend.config_keys import load_config

        self._model = load_model(os.fspath(path))
        self._config = load_config([os.fspath(config)] if config else [])
        self._input = ModelInput(self._model, self._config)
        self._scorer = scorer_for(self._model, source=os.fspath(path))
        self._path = os.fspath(path)
        self._speaker: SpeakerTransform | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the score columns."""
        return self._model.classes

    @property
    def dimension(self) -> int:
        """The number of features in a frame."""
        return self._model.input_dimension

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next, which is 0.01 if the model does not know."""
        return int(self._input.period or 100_000) / 1e7

    def features(self, path: FileName) -> NDArray[np.float32]:
        """Read audio or an HTK feature file as (frames, dimension) features."""
        from svmhtk.formats.script import Entry

        entry = Entry(name=os.fspath(path), path=os.fspath(path))
        if self._speaker is None:
            return self._input.read(entry).frames
        features, own_mean = self._input.read_with_mean(entry)
        return self._speaker.apply(features.frames, own_mean)

    def adapted(self, paths: Sequence[FileName], *, decoder: Decoder | None = None) -> Model:
        """Return this model for the one speaker of some files: its ``features`` are adapted.

        The model must be from ``--recipe tied``. The first pass is that of ``decoder``, or else a
        phone loop. With too little speech the features stay as they are.
        """
        from copy import copy

        from threadpoolctl import threadpool_limits

        from svmhtk.formats.script import Entry
        from svmhtk.recognition.adaptation import Adapter, phone_loop, speaker_targets_of
        from svmhtk.recognition.list_searches import SharedNetwork
        from svmhtk.recognition.score_sources import source_for

        if isinstance(paths, str | os.PathLike):
            paths = [paths]
        targets, source = speaker_targets_of(self._model, self._path), source_for(self._scorer)
        adapter = Adapter(
            reader=self._input,
            source=source,
            first_pass=SharedNetwork(decoder._recogniser.for_first_pass())
            if decoder
            else phone_loop(source, self._model.completed(self._config)),
            targets=targets,
            skips_bad_files=False,
        )
        other = copy(self)
        names = [os.fspath(path) for path in paths]
        with threadpool_limits(1):  # as in the commands, since BLAS's threads change its sums
            other._speaker = adapter([Entry(name=name, path=name) for name in names])
        return other

    def score(self, features: ArrayLike, *, threads: int = 1) -> NDArray[np.float32]:
        """Turn one utterance's features into (frames, classes) scores.

        They are those of ``score --format logpost``: log posteriors, with whatever scale and
        prior weight the model was tuned to.
        """
        from svmhtk.runtime.resources import Resources

        frames = self._model.projected(_matrix(features, "features", self.dimension))
        resources = Resources(threads=max(1, threads))
        return self._scorer.score(frames, "features", resources=resources).values

    def decoder(
        self,
        network: FileName,
        dictionary: FileName,
        *,
        penalty: float | None = None,
        grammar_scale: float | None = None,
        beam: float | None = None,
        confidence: bool = False,
    ) -> Decoder:
        """Prepare to decode with an SLF ``network``.

        The rest are decode's -p, -s, -t and --confidence.
        """
        return Decoder(
            self, network, dictionary, penalty, grammar_scale, beam, confidence=confidence
        )

    def ngram_decoder(
        self,
        lm: FileName,
        dictionary: FileName,
        *,
        penalty: float | None = None,
        grammar_scale: float | None = None,
        beam: float | None = None,
    ) -> Decoder:
        """Prepare to decode as ``decode --lm`` does. The words will have confidences."""
        return Decoder(
            self, lm, dictionary, penalty, grammar_scale, beam, confidence=True, is_ngram=True
        )


class Decoder:
    """A search, from ``Model.decoder`` or ``Model.ngram_decoder``. Threads may share one."""

    def __init__(
        self,
        model: Model,
        network: FileName,
        dictionary: FileName,
        penalty: float | None,
        grammar_scale: float | None,
        beam: float | None,
        *,
        confidence: bool = False,
        is_ngram: bool = False,
    ) -> None:
        from dataclasses import replace

        from svmhtk.formats.arpa import ArpaFile
        from svmhtk.formats.dictionary import read_dictionary
        from svmhtk.formats.slf import read_slf
        from svmhtk.recognition.recogniser import Recogniser
        from svmhtk.recognition.score_sources import source_for

        source = source_for(model._scorer)
        settings = source.default_settings.weighted(grammar_scale=grammar_scale, penalty=penalty)
        if beam:
            settings = replace(settings, beam=beam)
        elif is_ngram and beam is None:
            settings = settings.with_default_pruning(source.usual_grammar_scale)
        if confidence:
            settings = settings.with_default_rivals(source.usual_grammar_scale)
        self._model = model
        self._recogniser = Recogniser(
            source,
            read_dictionary(os.fspath(dictionary)),
            ArpaFile.read(os.fspath(network)) if is_ngram else read_slf(os.fspath(network)),
            settings=settings,
            config=model._model.completed(model._config),
        )

    def decode(self, scores: ArrayLike) -> list[Word]:
        """Find the best words for (frames, classes) scores, leaving out hidden ones."""
        from svmhtk.recognition.score_sources import UtteranceScores

        matrix = _matrix(scores, "scores", len(self._model.classes))
        found = self._recogniser.search(UtteranceScores(matrix), "scores")
        path = found.alternatives.best_with_confidences() if found.alternatives else found.best
        frame_seconds = self._model.frame_seconds
        words = []
        for visit in path.words:
            if visit.pronunciation.output:
                word = Word(
                    text=visit.pronunciation.output,
                    start=round(visit.start * frame_seconds, 7),
                    end=round(visit.end * frame_seconds, 7),
                    score=visit.score,
                )
                word.confidence = visit.confidence
                words.append(word)
        return words


def _matrix(values: ArrayLike, name: str, width: int) -> NDArray[np.float32]:
    import numpy as np

    matrix = np.ascontiguousarray(values, np.float32)
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise mismatch(name, f"an array of shape (frames, {width})", matrix.shape)
    finite = np.isfinite(matrix).all(axis=1)
    if not finite.all():
        raise mismatch(f"{name}: frame {finite.argmin()}", "finite numbers", "NaN or infinity")
    return matrix


def import_sklearn(
    estimator: Any,
    path: FileName,
    *,
    classes: Mapping[Any, str] | None = None,
    config: FileName | None = None,
    mmfs: Sequence[FileName] = (),
    hmmlist: FileName | None = None,
) -> None:
    """Write a fitted scikit-learn classifier to ``path`` as an svmhtk model.

    ``estimator`` is an ``SVC`` or ``NuSVC``, or a ``Pipeline`` of scalers that ends in one.
    ``classes`` maps each of its labels to a class name, in the order of the score columns;
    without it the labels are the names. ``config``, ``mmfs`` and ``hmmlist`` are the files of
    ``convert``'s ``-C``, ``-H`` and ``--hmmlist``. Raises ``SvmhtkError`` on bad input.
    """
    from svmhtk.acoustic.storage import save_model
    from svmhtk.frontend.config_keys import load_config
    from svmhtk.interop.scikit_learn import convert_sklearn

    if isinstance(mmfs, str | os.PathLike):
        mmfs = [mmfs]
    model = convert_sklearn(
        estimator,
        names=classes,
        config=load_config([os.fspath(config)] if config else []),
        mmf_paths=[os.fspath(mmf) for mmf in mmfs],
        hmmlist_path=os.fspath(hmmlist) if hmmlist else None,
    )
    save_model(model, os.fspath(path))
