"""Support vector machines as acoustic models for HTK.

The command line is the interface. Of the Python names, only those in ``__all__`` are
public; submodules may change between releases.
"""

from svmhtk.api.aligning import Aligner, Alignment, RecordingAlignment
from svmhtk.api.files import (
    Features,
    Label,
    compute_features,
    read_features,
    read_mlf,
    write_features,
    write_mlf,
)
from svmhtk.api.listening import Result, Stream
from svmhtk.api.model import Decoder, Model, Word, load
from svmhtk.api.training import bootstrap, import_sklearn, train
from svmhtk.errors import SvmhtkError
from svmhtk.version import __version__

__all__ = [
    "Aligner",
    "Alignment",
    "Decoder",
    "Features",
    "Label",
    "Model",
    "RecordingAlignment",
    "Result",
    "Stream",
    "SvmhtkError",
    "Word",
    "__version__",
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
