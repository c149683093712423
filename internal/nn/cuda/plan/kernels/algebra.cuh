
template <int V, class F, class T> inline void times(T *out, const T *a, const T *b) {
	Floats<V> x = load<V>(a), y = load<V>(b);
	EACH(j, V) x.at[j] *= y.at[j];
	store<F>(out, x);
}

template <int Count, int Stride, class T> inline void total(T *out, const T *in) {
	float sum = 0;
	for (int k = 0; k < Count; k++) sum += widen(in[k * Stride]);
	narrow(*out, sum);
}

template <int Count, int StrideA, int StrideB, class T> inline void dot(T *out, const T *a, const T *b) {
	float sum = 0;
	for (int k = 0; k < Count; k++) sum += widen(a[k * StrideA]) * widen(b[k * StrideB]);
	narrow(*out, sum);
}

// softmax gives a row to a warp.
template <int Width, bool Log, class T> inline void softmax(T *out, const T *in) {
#define EACH_VALUE for (int at = thread() % warp; at < Width; at += warp)
	float top = -3e38f, sum = 0;
	EACH_VALUE top = fmaxf(top, widen(in[at]));
	for (int mask = warp / 2; mask; mask /= 2) top = fmaxf(top, exchange(top, mask));
	EACH_VALUE sum += expf(widen(in[at]) - top);
	sum = across<warp>(sum);
	EACH_VALUE narrow(out[at], Log ? widen(in[at]) - top - logf(sum) : expf(widen(in[at]) - top) / sum);
#undef EACH_VALUE
}
