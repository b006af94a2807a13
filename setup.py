"""Compile the kernels: the vector ones once for each instruction set."""

import os
import platform
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# -ffp-contract fuses a * b + c. The kernels' sums stay in registers only if their loops
# are inlined and wholly unrolled. Nothing here depends on the building machine's own processor.
COMMON_FLAGS = [
    "-O3",
    "-g0",
    "-ffp-contract=fast",
    "--param=max-completely-peeled-insns=4000",
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
]
PORTABLE_MODULES = (
    "vector/simd_baseline",
    "vector/cpu",
    "frontend/running_norm",
    "scoring/bundling",
    "scoring/finishing",
    "search/chain_sums",
    "search/lattice_sums",
    "search/rough_search",
    "search/viterbi",
    "training/moments",
    "training/platt",
)
MODULE_FLAGS = {source: [] for source in PORTABLE_MODULES}
if platform.machine().lower() in ("x86_64", "amd64"):
    MODULE_FLAGS["vector/simd_avx2"] = ["-mavx2", "-mfma"]
    MODULE_FLAGS["vector/simd_avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mfma"]

# Cython's support for memoryviews is compiled once, and not into every module.
CYTHON_RUNTIME = "svmhtk_kernels.cython_runtime"

checked = bool(os.environ.get("SVMHTK_BOUNDSCHECK"))

setup(
    # The kernels install under a name of their own, so that Python started in a checkout,
    # which finds the uncompiled svmhtk/ there first, still finds them.
    packages=[*find_packages(include=["svmhtk", "svmhtk.*"]), "svmhtk_kernels"],
    package_dir={"svmhtk": "svmhtk", "svmhtk_kernels": "cython_ext"},
    ext_modules=cythonize(
        [
            Extension(
                f"svmhtk_kernels.{os.path.basename(source)}",
                [f"cython_ext/{source}.pyx"],
                include_dirs=["cython_ext/vector"],
                depends=glob("cython_ext/vector/*.h"),
                extra_compile_args=COMMON_FLAGS + flags,
            )
            for source, flags in MODULE_FLAGS.items()
        ]
        + [Extension(CYTHON_RUNTIME, sources=[], extra_compile_args=["-O1", "-g0"])],
        shared_utility_qualified_name=CYTHON_RUNTIME,
        build_dir="build/cython-checked" if checked else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": checked,
            "initializedcheck": checked,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count(), "force": True}},
)
