"""The public names. They import what they need late, so that ``import svmhtk`` is quick.

This folder may import any other but ``cli``. Start with ``model.py``.
"""

from svmhtk.api.aligning import Aligner, Alignment
from svmhtk.api.files import (
    Features,
    Label,
    compute_features,
    read_features,
    read_mlf,
    write_features,
    write_mlf,
)
from svmhtk.api.model import Decoder, Model, Word, load
from svmhtk.api.training import bootstrap, import_sklearn, train

__all__ = [
    "Aligner",
    "Alignment",
    "Decoder",
    "Features",
    "Label",
    "Model",
    "Word",
    "bootstrap",
    "compute_features",
    "import_sklearn",
    "load",
    "read_features",
    "read_mlf",
    "train",
    "write_features",
    "write_mlf",
]
