"""Support vector machines as acoustic models for HTK.

The command line is the interface. Of the Python names, only those in ``__all__`` are
public; submodules may change between releases.
"""

from svmhtk.api import Decoder, Model, Word, import_sklearn, load
from svmhtk.errors import SvmhtkError
from svmhtk.version import __version__

__all__ = ["Decoder", "Model", "SvmhtkError", "Word", "__version__", "import_sklearn", "load"]
