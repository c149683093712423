// Kernels store half or float, and compute in float. They use no headers, so NVRTC needs none.

typedef unsigned char byte;
struct half { unsigned short bits; };
constexpr int warp = 32;

// All that is particular to the card. The simulator has its own.
#ifdef __CUDACC_RTC__
inline unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

inline float from_half(unsigned short h) {
	float f;
	asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(h));
	return f;
}

inline unsigned short to_half(float f) {
	unsigned short h;
	asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(f));
	return h;
}

inline float fast_exp(float x) { return __expf(x); }
inline float fast_divide(float x, float y) { return __fdividef(x, y); }

// exchange returns the value of the lane whose number differs from this one's by the mask.
inline float exchange(float value, int mask) { return __shfl_xor_sync(~0u, value, mask); }

// multiply adds A (16x8) times B (8x8) to C, across a warp. With g = lane / 4 and t = lane % 4, a lane has
// columns 2t and 2t + 1 of rows g and g + 8 of both A and C, and rows 2t and 2t + 1 of column g of B.
inline void multiply(float (&c)[4], unsigned a_upper, unsigned a_lower, unsigned b) {
	asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
		: "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a_upper), "r"(a_lower), "r"(b));
}
#endif

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

inline float widen(float x) { return x; }
inline float widen(half x) { return from_half(x.bits); }
inline void narrow(float &to, float x) { to = x; }
inline void narrow(half &to, float x) { to.bits = to_half(x); }

template <class T, int V> struct alignas(sizeof(T) * V > 16 ? 16 : sizeof(T) * V) Pack { T at[V]; };

// Word is the type in which B bytes move at once.
template <int B> struct Word { typedef Pack<unsigned, B / 4> type; };
template <> struct Word<2> { typedef unsigned short type; };

template <class T, int V> union Moved {
	Pack<T, V> values;
	typename Word<sizeof(T) * V>::type word;
};

// Floats is V values in registers.
template <int V> struct Floats { float at[V]; };

template <int V, class T> inline Floats<V> load(const T *from) {
	Moved<T, V> moved;
	moved.word = *(const decltype(moved.word) *)from;
	Floats<V> x;
	EACH(j, V) x.at[j] = widen(moved.values.at[j]);
	return x;
}

// The activations let a value that is not a number through, so that an overflow shows in the output.
struct Identity { static float of(float x) { return x; } };
struct ReLU { static float of(float x) { return x < 0 ? 0 : x; } };
struct ReLU6 { static float of(float x) { return x < 0 ? 0 : x > 6 ? 6 : x; } };
struct GELU { static float of(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); } };
struct Sigmoid { static float of(float x) { return fast_divide(1, 1 + fast_exp(-x)); } };
struct QuickGELU { static float of(float x) { return x * Sigmoid::of(1.702f * x); } };
struct Tanh { static float of(float x) { return tanhf(x); } };
struct Exp { static float of(float x) { return expf(x); } };
struct Erf { static float of(float x) { return erff(x); } };
struct InverseRoot { static float of(float x) { return 1 / sqrtf(x); } };
struct Positive { static float of(float x) { return x > 0; } };

template <class F = Identity, int V, class T> inline void store(T *to, Floats<V> x) {
	Moved<T, V> moved;
	EACH(j, V) narrow(moved.values.at[j], F::of(x.at[j]));
	*(decltype(moved.word) *)to = moved.word;
}

// across sums a value over each group of neighbouring lanes.
template <int Lanes> inline float across(float x) {
	if constexpr (Lanes > 1) return across<Lanes / 2>(x + exchange(x, Lanes / 2));
	else return x;
}
