"""What this processor and its operating system can run.

It asks the processor itself, since __builtin_cpu_supports finds nothing in a Windows build.
"""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #include <cpuid.h>
    #define ask(leaf, r) __get_cpuid_count(leaf, 0, r, r + 1, r + 2, r + 3)
    static unsigned saved_registers(void) {
        unsigned low, high;
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
        return low;
    }
    #else
    #define ask(leaf, r) 0
    #define saved_registers() 0
    #endif
    """
    bint ask(unsigned leaf, unsigned* registers)
    unsigned saved_registers()

# The bits are those of CPUID and XCR0, in Intel's Software Developer's Manual.
cdef enum:
    FMA_AND_XGETBV = 1 << 12 | 1 << 27  # ECX of leaf 1
    AVX2 = 1 << 5  # EBX of leaf 7
    AVX512_F_DQ_BW = 1 << 16 | 1 << 17 | 1 << 30
    SAVES_YMM = 0x06  # the system keeps these registers when it switches threads
    SAVES_ZMM = 0xE6
    AMD = 0x68747541  # EBX of leaf 0: "Auth", of AuthenticAMD


cdef bint has(unsigned extensions, unsigned saved):
    cdef unsigned[4] basic, extended
    if not (ask(1, basic) and ask(7, extended)) or basic[2] & FMA_AND_XGETBV != FMA_AND_XGETBV:
        return False
    return extended[1] & extensions == extensions and saved_registers() & saved == saved


def instruction_sets():
    """Name the usable kernel builds, fastest first."""
    usable = {
        "avx512": has(AVX2 | AVX512_F_DQ_BW, SAVES_ZMM),
        "avx2": has(AVX2, SAVES_YMM),
        "baseline": True,
    }
    return [name for name in usable if usable[name]]


def has_separate_adders():
    """Whether vector additions run beside the multiply-adds, as on AMD's Zen cores."""
    cdef unsigned[4] vendor
    return bool(ask(0, vendor) and vendor[1] == AMD and has(AVX2, SAVES_YMM))
