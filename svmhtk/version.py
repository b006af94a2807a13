"""The version, in a module of its own so that any folder may import it."""

import os
from functools import cache

# The build writes this from git. It lies with the kernels, which are always the installed ones.
from svmhtk_kernels.version import __version__ as _built_version

__version__: str = _built_version


@cache
def build_id() -> str:
    """Return the version with a digest of the source, as the key of work that is kept or shared.

    The version alone is the same for all plain archives, and for a checkout edited since its build.
    """
    import hashlib
    from glob import glob

    root, digest = os.path.dirname(__file__), hashlib.sha256()
    for name in sorted(glob("**/*.py", root_dir=root, recursive=True)):
        with open(os.path.join(root, name), "rb") as file:
            digest.update(file.read())
    return f"{__version__} (source {digest.hexdigest()[:12]})"
