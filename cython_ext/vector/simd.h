/* The vector layer: types and intrinsics, nothing else.
 *
 * vf and vd are the widest float and double vectors of the instruction set being compiled
 * for. GCC and Clang give them the arithmetic operators, also mixed with scalars, so the
 * kernels declare them to Cython as plain numbers.
 */
#ifndef SVMHTK_SIMD_H
#define SVMHTK_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#else
#define VECTOR_BYTES 16
#endif

/* Register blocking, sized to the 32 or 16 vector registers there are; see vector.pxi. */
#if defined(__AVX512DQ__)
enum { WIDTH = 6, ROWS = 5, COLUMNS = 4, BLOCK = 4 };
#elif defined(__aarch64__)
enum { WIDTH = 4, ROWS = 4, COLUMNS = 4, BLOCK = 4 };
#else
enum { WIDTH = 6, ROWS = 3, COLUMNS = 3, BLOCK = 3 };
#endif
enum { LANES = VECTOR_BYTES / 8 };

/* Use a value from its register, where the compiler would load it afresh for each use. */
#ifdef X86
#define KEEP_IN_REGISTER(x) __asm__("" : "+v"(x))
#else /* where arithmetic cannot read memory anyway */
#define KEEP_IN_REGISTER(x) (void)(x)
#endif

/* The opposite: read through a pointer afresh, where Clang would run out of 16 registers. */
#if defined(__clang__) && defined(X86) && VECTOR_BYTES < 64
#define LOAD_AFRESH(pointer) __asm__ volatile("" : "+r"(pointer))
#else
#define LOAD_AFRESH(pointer) (void)(pointer)
#endif

#define VECTOR(bytes) __attribute__((vector_size(bytes), may_alias))
typedef float vf VECTOR(VECTOR_BYTES);
typedef double vd VECTOR(VECTOR_BYTES);
typedef float vf_half VECTOR(VECTOR_BYTES / 2);
typedef uint32_t vf_bits VECTOR(VECTOR_BYTES);
typedef uint64_t vd_bits VECTOR(VECTOR_BYTES);

/* Subtracting zero changes no value, not even -0, so it compiles to a bare broadcast. */
static inline vf splat_f(float x) { return x - (vf){0}; }
static inline vd splat_d(double x) { return x - (vd){0}; }

/* These take any address, where plain vectors need their own alignment. */
typedef float vf_anywhere __attribute__((vector_size(VECTOR_BYTES), may_alias, aligned(4)));
typedef double vd_anywhere __attribute__((vector_size(VECTOR_BYTES), may_alias, aligned(8)));
static inline vf load_f(const float *x) { return *(const vf_anywhere *)x; }
static inline vd load_d(const double *x) { return *(const vd_anywhere *)x; }
static inline void store_f(vf x, float *out) { *(vf_anywhere *)out = x; }
static inline void store_d(vd x, double *out) { *(vd_anywhere *)out = x; }

typedef float half_anywhere __attribute__((vector_size(VECTOR_BYTES / 2), may_alias, aligned(4)));
#if defined(__AVX2__)
static inline vd widen(const float *x) { return X86(cvtps_pd)(*(const half_anywhere *)x); }
static inline void narrow(vd x, float *out) { *(half_anywhere *)out = X86(cvtpd_ps)(x); }
#elif defined(__aarch64__)
static inline vd widen(const float *x) { return vcvt_f64_f32(*(const half_anywhere *)x); }
static inline void narrow(vd x, float *out) { *(half_anywhere *)out = vcvt_f32_f64(x); }
#else
static inline vd widen(const float *x) { return (vd){x[0], x[1]}; }
static inline void narrow(vd x, float *out) { out[0] = (float)x[0], out[1] = (float)x[1]; }
#endif

#if VECTOR_BYTES == 64
#define EACH_LANE(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}
#elif VECTOR_BYTES == 32
#define EACH_LANE(f) {f(0), f(1), f(2), f(3)}
#else
#define EACH_LANE(f) {f(0), f(1)}
#endif

/* Lane n gets rows[n][index]. */
static inline vd across(const float *const *rows, ptrdiff_t index) {
#define FROM_ROW(n) rows[n][index]
    vf_half values = EACH_LANE(FROM_ROW);
    return widen((const float *)&values);
}

/* Lane n gets table[indices[n]]. Single loads beat the gather instructions of many processors. */
static inline vd look_up(const double *table, const int32_t *indices) {
#define FROM_TABLE(n) table[indices[n]]
    return (vd)EACH_LANE(FROM_TABLE);
}

static inline vf abs_f(vf x) { return (vf)((vf_bits)x & 0x7FFFFFFFu); }
static inline vd abs_d(vd x) { return (vd)((vd_bits)x & 0x7FFFFFFFFFFFFFFFu); }

/* Lane by lane: a > b ? yes : no. */
#if defined(__AVX512DQ__)
static inline vf if_above_f(vf a, vf b, vf yes, vf no) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
}
static inline vd if_above_d(vd a, vd b, vd yes, vd no) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), no, yes);
}
#else
static inline vf if_above_f(vf a, vf b, vf yes, vf no) {
    vf_bits mask = (vf_bits)(a > b);
    return (vf)((mask & (vf_bits)yes) | (~mask & (vf_bits)no));
}
static inline vd if_above_d(vd a, vd b, vd yes, vd no) {
    vd_bits mask = (vd_bits)(a > b);
    return (vd)((mask & (vd_bits)yes) | (~mask & (vd_bits)no));
}
#endif

/* A NaN in b comes through. */
#ifdef X86
static inline vf max_f(vf a, vf b) { return X86(max_ps)(a, b); }
static inline vd max_d(vd a, vd b) { return X86(max_pd)(a, b); }
static inline vf sqrt_f(vf x) { return X86(sqrt_ps)(x); }
static inline vd sqrt_d(vd x) { return X86(sqrt_pd)(x); }
#else
static inline vf max_f(vf a, vf b) { return if_above_f(a, b, a, b); }
static inline vd max_d(vd a, vd b) { return if_above_d(a, b, a, b); }
static inline vf sqrt_f(vf x) { return (vf){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
static inline vd sqrt_d(vd x) { return (vd){sqrt(x[0]), sqrt(x[1])}; }
#endif

/* Each lane of a vi holds a sum, or a pair of 16-bit numbers with the first in its low half. */
typedef int32_t vi VECTOR(VECTOR_BYTES);
static inline vi splat_i(int32_t x) { return x - (vi){0}; }
static inline vi load_i(const int32_t *from) {
    vi x;
    __builtin_memcpy(&x, from, sizeof x);
    return x;
}
static inline vf as_floats(vi x) { return __builtin_convertvector(x, vf); }
/* Round two vectors of values from 0 to 32767. */
static inline vi paired(vf first, vf second) {
    return __builtin_convertvector(first + 0.5f, vi)
           | __builtin_convertvector(second + 0.5f, vi) << 16;
}
/* The sum of the two products of each lane's pairs. */
#ifdef X86
typedef long long vi_x86 VECTOR(VECTOR_BYTES);
static inline vi pair_products(vi a, vi b) { return (vi)X86(madd_epi16)((vi_x86)a, (vi_x86)b); }
#elif defined(__aarch64__)
static inline vi pair_products(vi a, vi b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}
#else
static inline vi low_half(vi x) { return (vi)((vf_bits)x << 16) >> 16; }
static inline vi pair_products(vi a, vi b) {
    return low_half(a) * low_half(b) + (a >> 16) * (b >> 16);
}
#endif

#if defined(__AVX512DQ__)
static inline float largest_lane(vf x) { return _mm512_reduce_max_ps(x); }
#elif defined(__AVX2__)
static inline float largest_lane(vf x) {
    x = max_f(x, _mm256_permute2f128_ps(x, x, 1));
    x = max_f(x, _mm256_permute_ps(x, 0x4E));
    return max_f(x, _mm256_permute_ps(x, 0xB1))[0];
}
#else
static inline float largest_lane(vf x) {
    x = max_f(x, (vf){x[2], x[3], x[0], x[1]});
    return x[0] > x[1] ? x[0] : x[1];
}
#endif

/* With x = n + f, n whole and f in [0, 1]: fraction(x) = f and scale(p, x) = p 2^n.
 * The caller keeps 2^n within the type's normal range. */
#if defined(__AVX512DQ__)
enum { ROUND_DOWN = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC };
static inline vf fraction_f(vf x) { return _mm512_reduce_ps(x, ROUND_DOWN); }
static inline vd fraction_d(vd x) { return _mm512_reduce_pd(x, ROUND_DOWN); }
static inline vf scale_f(vf p, vf x) { return _mm512_scalef_ps(p, x); }
static inline vd scale_d(vd p, vd x) { return _mm512_scalef_pd(p, x); }
#else
/* Adding 1.5 * 2^(mantissa bits) rounds, and leaves n in the low bits. */
static inline vf shifted_f(vf x) { return (x - 0.5f) + 0x1.8p23f; }
static inline vd shifted_d(vd x) { return (x - 0.5) + 0x1.8p52; }
static inline vf fraction_f(vf x) { return x - (shifted_f(x) - 0x1.8p23f); }
static inline vd fraction_d(vd x) { return x - (shifted_d(x) - 0x1.8p52); }
static inline vf scale_f(vf p, vf x) { return (vf)((vf_bits)p + ((vf_bits)shifted_f(x) << 23)); }
static inline vd scale_d(vd p, vd x) { return (vd)((vd_bits)p + ((vd_bits)shifted_d(x) << 52)); }
#endif

/* With normal x = m 2^e > 0 and m in [1, 2): mantissa(x) = m and exponent(x) = e. */
static inline vd mantissa_d(vd x) {
    return (vd)(((vd_bits)x & 0x000FFFFFFFFFFFFFu) | 0x3FF0000000000000u);
}
static inline vd exponent_d(vd x) {
    return (vd)(((vd_bits)x >> 52) | 0x4330000000000000u) - (0x1p52 + 1023);
}

#endif
