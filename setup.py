"""Compile the kernels: the vector ones once for each instruction set."""

import gc
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from importlib import metadata
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# The kernels install under a name of their own, so that Python started in a checkout, which finds
# the uncompiled svmhtk/ there first, still finds them.
PACKAGE = "svmhtk_kernels"
CYTHON_RUNTIME = "cython_runtime"  # its support for memoryviews, which every module shares
C_FOLDER = Path("build", "cython")

CHECKS_BOUNDS = bool(os.environ.get("SVMHTK_BOUNDSCHECK"))
# One build serves every later Python. Memoryviews need buffers, which joined that ABI in 3.11.
STABLE_ABI = sys.version_info >= (3, 11) and not sysconfig.get_config_var("Py_GIL_DISABLED")

if sys.platform == "darwin":  # or a universal Python would compile AVX for ARM too
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
    IS_X86 = "x86_64" in os.environ["ARCHFLAGS"]
else:
    IS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))

# -ffp-contract fuses a * b + c. Nothing depends on the building machine's own processor.
COMMON_FLAGS = ["-g0", "-w", "-ffp-contract=fast", "-fno-math-errno"]
X86_INSTRUCTION_SETS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mfma"],
}
HEAVY, PLAIN, LIGHT = "-O3", "-O2", "-O1"
# Sums stay in registers only if their loops are inlined and wholly unrolled. Cython's own helpers
# are left to the compiler, since to inline them all would make the build a sixth longer.
OUR_INLINE_FUNCTION = re.compile(rb"^static CYTHON_INLINE (?![^(\n]*\b__Pyx_\w+\()", re.MULTILINE)
ALWAYS_INLINE = b"static inline __attribute__((always_inline)) "
GCC_UNROLLING = ["-fpeel-loops", "--param=max-completely-peeled-insns=4000"]
# These take a fifth of GCC's time, and gain nothing in loops that are vectorised by hand for x86.
GCC_IDLE_PASSES = ("gcse", "inline-functions", "rerun-cse-after-loop", "schedule-insns2")
GCC_IDLE_PASSES += ("thread-jumps", "tree-slp-vectorize", "tree-vrp")
# Zig reads -O3 as -O2, and its Clang's usual order of instructions spills the projection's sums.
ZIG_HEAVY = ["-Xclang", "-O3", "-mllvm", "-misched-prera-direction=topdown"]


def kernel(source: str, *flags: str, name: str = "") -> Extension:
    """Describe the module of a .pyx file. Under another ``name``, it can be compiled again."""
    stem = Path(source).name
    macros = [("CYTHON_INLINE", "")]
    if name:
        macros.append((f"PyInit_{stem}", f"PyInit_{name}"))
    if STABLE_ABI:
        macros.append(("Py_LIMITED_API", "0x030B0000"))
    return Extension(
        f"{PACKAGE}.{name or stem}",
        [] if source == CYTHON_RUNTIME else [f"cython_ext/{source}.pyx"],
        include_dirs=["cython_ext/vector"],
        define_macros=macros,
        extra_compile_args=[*COMMON_FLAGS, *flags],
        py_limited_api=STABLE_ABI,
    )


def vector_kernels() -> list[Extension]:
    """Return a module for each instruction set that such a machine may have."""
    sets = {**X86_INSTRUCTION_SETS, "baseline": []} if IS_X86 else {"baseline": []}
    return [kernel("vector/simd", HEAVY, *sets[name], name=f"simd_{name}") for name in sets]


# Two short builds keep the compiler busy while Cython translates the longest, and the shortest
# come last, so that no processor waits for another at the end.
KERNELS = [
    kernel("search/rough_search", HEAVY),
    kernel("search/viterbi", HEAVY),
    *vector_kernels(),
    kernel(CYTHON_RUNTIME, LIGHT),
    kernel("search/chain_sums", HEAVY),
    kernel("scoring/bundling", HEAVY),
    kernel("scoring/finishing", HEAVY),
    kernel("training/moments", HEAVY),
    kernel("training/platt", PLAIN),
    kernel("training/sparse_rows", PLAIN),
    kernel("frontend/running_norm", LIGHT),
    kernel("search/lattice_sums", LIGHT),
    kernel("vector/cpu", LIGHT),
]


def gcc_flags(module: Extension) -> list[str]:
    """Return what GCC needs besides, or can do without."""
    if not (IS_X86 and ".simd_" in module.name):
        return GCC_UNROLLING
    if module.name.endswith("baseline"):  # which serves only old or emulated processors
        return [*GCC_UNROLLING, LIGHT]
    return [*GCC_UNROLLING, *(f"-fno-{name}" for name in GCC_IDLE_PASSES)]


def is_current(target: Path, sources: list[str]) -> bool:
    """Tell whether a file was made after all its sources."""
    return target.exists() and all(os.path.getmtime(s) < target.stat().st_mtime for s in sources)


def translated(module: Extension) -> str:
    """Return a module's own C file."""
    from Cython.Build import cythonize

    name = module.name.rpartition(".")[2]
    own = C_FOLDER / f"{name}.c"
    # Cython would take its own headers for changed, since pip installs it afresh for each build.
    if is_current(own, [*module.sources, *glob("cython_ext/*/*.pxi")]):
        return str(own)
    stem = Path(module.sources[0]).stem if module.sources else name
    (result,) = cythonize(
        [Extension(f"{PACKAGE}.{stem}", module.sources)],
        shared_utility_qualified_name=f"{PACKAGE}.{CYTHON_RUNTIME}",
        build_dir=str(C_FOLDER),
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "binding": False,
            "boundscheck": CHECKS_BOUNDS,
            "initializedcheck": CHECKS_BOUNDS,
            "wraparound": False,
            "cdivision": True,
            "emit_code_comments": False,
        },
    )
    from_cython = Path(result.sources[0])
    own.write_bytes(OUR_INLINE_FUNCTION.sub(ALWAYS_INLINE, from_cython.read_bytes()))
    shutil.copystat(from_cython, own)
    return str(own)


class BuildKernels(build_ext):
    """Compiles each module while Cython translates the next, and only if it is out of date."""

    def run(self) -> None:
        super().run()
        # Python would prefer an earlier build's module for one version to that for the stable ABI.
        built = [Path(self.get_ext_fullpath(module.name)) for module in self.extensions]
        for path in built[0].parent.iterdir():
            if path.suffix in (".so", ".pyd") and path not in built:
                path.unlink()

    def build_extensions(self) -> None:
        uses_gcc = sys.platform != "win32" and b"clang" not in subprocess.check_output(
            [*self.compiler.compiler_so, "--version"]
        )
        gc.disable()  # Cython makes many objects, and little garbage
        depends = [self.settings_file(), *glob("cython_ext/vector/*.h")]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            builds = []
            for module in self.extensions:
                module.sources, module.depends = [translated(module)], depends
                module.extra_compile_args += gcc_flags(module) if uses_gcc else []
                builds.append(pool.submit(self.build_extension, module))
            for build in builds:
                build.result()

    def settings_file(self) -> str:
        """Start afresh if this file, the tools or their flags changed. Return a record of them."""
        path = C_FOLDER / "settings"
        compiler = getattr(self.compiler, "compiler_so", None)
        versions = (sys.version, metadata.version("Cython"))
        settings = ascii([compiler, versions, CHECKS_BOUNDS, Path(__file__).read_bytes()])
        if not path.exists() or path.read_text() != settings:
            shutil.rmtree(C_FOLDER, ignore_errors=True)
            C_FOLDER.mkdir(parents=True)
            path.write_text(settings)
        return str(path)

    def build_extension(self, module: Extension) -> None:
        if sys.platform == "win32":
            self.build_with_zig(module)
        else:
            super().build_extension(module)

    def build_with_zig(self, module: Extension) -> None:
        """MSVC has no vector types, and GCC cannot align them on Windows' stack.

        Zig's package holds Clang and the system's headers, so nothing else need be installed.
        """
        target = Path(self.get_ext_fullpath(module.name))
        if is_current(target, [*module.sources, *module.depends]):
            return
        for folder in (target.parent, self.build_temp):
            os.makedirs(folder, exist_ok=True)
        library = "python3" if STABLE_ABI else f"python3{sys.version_info.minor}"
        command = [sys.executable, "-m", "ziglang", "cc", "-shared", "-s", "-fwrapv"]
        command += ["-target", f"{'x86_64' if IS_X86 else 'aarch64'}-windows-gnu"]
        command += ["-DMS_WIN64", "-DNDEBUG", *module.extra_compile_args]
        command += ZIG_HEAVY if HEAVY in module.extra_compile_args else []
        command += [f"-D{name}={value}" for name, value in module.define_macros]
        command += [f"-I{folder}" for folder in (*module.include_dirs, *self.include_dirs)]
        command += [*module.sources, str(Path(sys.base_prefix, "libs", f"{library}.lib"))]
        linked = Path(self.build_temp, target.name)  # the linker leaves other files beside it
        subprocess.run([*command, "-o", linked], check=True)
        shutil.copyfile(linked, target)


class BuildPython(build_py):
    """Leaves out the modules that an earlier build had, and that have since been removed."""

    def run(self) -> None:
        shutil.rmtree(Path(self.build_lib, "svmhtk"), ignore_errors=True)
        super().run()


setup(
    packages=[*find_packages(include=["svmhtk", "svmhtk.*"]), PACKAGE],
    package_dir={"svmhtk": "svmhtk", PACKAGE: "cython_ext"},
    ext_modules=KERNELS,
    cmdclass={"build_ext": BuildKernels, "build_py": BuildPython},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
