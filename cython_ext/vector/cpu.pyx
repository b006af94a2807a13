"""What this processor and its operating system can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
    #define IS_AMD __builtin_cpu_is("amd")
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #define IS_AMD 0
    #endif
    """
    const bint HAS_AVX2, HAS_AVX512, IS_AMD


def instruction_sets():
    """Name the usable kernel builds, fastest first."""
    usable = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True}
    return [name for name in usable if usable[name]]


def has_separate_adders():
    """Whether vector additions run beside the multiply-adds, as on AMD's Zen cores."""
    return bool(IS_AMD and HAS_AVX2)
