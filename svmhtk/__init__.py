"""Support vector machines as acoustic models for HTK.

The command line is the interface. Of the Python names, only those in ``__all__`` are
public; submodules may change between releases.
"""

from svmhtk.api import import_sklearn
from svmhtk.errors import SvmhtkError

__all__ = ["SvmhtkError", "__version__", "import_sklearn"]
__version__ = "0.1.0"
