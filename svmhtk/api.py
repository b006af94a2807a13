"""The public functions. They import what they need late, so that ``import svmhtk`` is quick."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

FileName = str | os.PathLike[str]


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
    from svmhtk.configuration import load_config
    from svmhtk.sklearn_import import convert_sklearn

    settings = load_config([os.fspath(config)] if config else [])
    paths = [os.fspath(mmf) for mmf in ([mmfs] if isinstance(mmfs, str | os.PathLike) else mmfs)]
    listed = os.fspath(hmmlist) if hmmlist else None
    convert_sklearn(estimator, classes, settings, paths, listed).save(os.fspath(path))
