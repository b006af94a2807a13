"""The vector kernels for AVX-512 (F and DQ)."""

include "kernels.pxi"
