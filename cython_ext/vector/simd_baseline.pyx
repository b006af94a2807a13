"""The vector kernels for any processor: SSE2 on x86-64, NEON on 64-bit Arm."""

include "kernels.pxi"
