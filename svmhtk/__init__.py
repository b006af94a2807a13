"""Support vector machines as acoustic models for HTK.

The command line is the interface. Of the Python names, only those in ``__all__`` are
public; submodules may change between releases.
"""

from svmhtk.api import (
    Aligner,
    Alignment,
    Decoder,
    Features,
    Label,
    Model,
    Word,
    bootstrap,
    compute_features,
    import_sklearn,
    load,
    read_features,
    read_mlf,
    train,
    write_features,
    write_mlf,
)
from svmhtk.errors import SvmhtkError
from svmhtk.version import __version__

__all__ = [
    "Aligner",
    "Alignment",
    "Decoder",
    "Features",
    "Label",
    "Model",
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
