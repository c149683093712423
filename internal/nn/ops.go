package nn

// Op is one of the operations in this file. Every executor implements all of them.
type Op interface{ op() }

// Input is a value that the caller supplies.
type Input struct{}

// Constant is a weight, or another fixed value.
type Constant struct {
	ID string
	// Load returns the values in a slice that the caller may change.
	Load func() ([]float32, error)

	// learnt is set for a tensor of Parameters.
	learnt *parameter
}

// String leaves Load out of fingerprints.
func (c Constant) String() string { return c.ID }

// Normalize turns RGB bytes [N, H, W, 3] into (x - Mean) / Std, as [N, 3, H, W].
type Normalize struct{ Mean, Std [3]float32 }

// Window places a kernel over the spatial axes of [N, C, spatial...].
type Window struct{ Kernel, Stride, PadBefore, PadAfter []int }

// Conv convolves x with weights [out, C/Groups, kernel...], and adds a bias [out] if there is one.
type Conv struct {
	Window
	Groups int
}

// MaxPool takes the largest value under each window.
type MaxPool struct{ Window }

// Linear multiplies x [..., in] by weights [out, in], and adds a bias [out] if there is one.
type Linear struct{}

// Attention is scaled dot-product attention of queries [N, T, D] over keys and values [N, S, D].
// An optional fourth argument [N, S] is added to each key's scores.
type Attention struct {
	Heads int
	// Causal hides the keys that follow each query.
	Causal bool
	// Dropout is the share of attention's weights that a Learner drops. Executors ignore it.
	Dropout float32
}

// LayerNorm normalises the last axis, then applies a scale and a shift.
type LayerNorm struct{ Epsilon float32 }

// Activation is a function of each element.
type Activation int

// The activations.
const (
	ReLU      Activation = iota
	ReLU6                // min(max(x, 0), 6)
	GELU                 // the exact form, with erf
	QuickGELU            // x * sigmoid(1.702 x)
	Sigmoid
	Tanh
	Exp
	Erf
	InverseRoot // 1 / sqrt(x)
	Positive    // 1 where x > 0, else 0
)

// Add sums two tensors. The second may be broadcast.
type Add struct{}

// Multiply multiplies two tensors' elements. The second may be broadcast.
type Multiply struct{}

// MatMul multiplies the matrices in the last two axes of two tensors, whose other axes are equal.
type MatMul struct{ TransposeA, TransposeB bool }

// Sum adds up along an axis, which keeps an extent of 1.
type Sum struct{ Axis int }

// Softmax makes the last axis a distribution, or its logarithm.
type Softmax struct{ Log bool }

// Broadcast repeats a tensor along the axes where its extent is 1.
type Broadcast struct{}

// Reshape keeps the elements in order.
type Reshape struct{}

// Transpose makes axis Order[i] the result's axis i.
type Transpose struct{ Order []int }

// Concat joins tensors along an axis.
type Concat struct{ Axis int }

// Slice keeps the extents from Start along an axis.
type Slice struct{ Axis, Start int }

// Pad adds zeros on both sides of each axis.
type Pad struct{ Before, After []int }

// Gather picks the rows of a table [V, D] that ids name.
type Gather struct{}

// Repeat gives each item of a batch its own copy of a constant. The second argument is any
// batched node whose axis 0 has extent 1.
type Repeat struct{}

func (Input) op()      {}
func (Constant) op()   {}
func (Normalize) op()  {}
func (Conv) op()       {}
func (MaxPool) op()    {}
func (Linear) op()     {}
func (Attention) op()  {}
func (LayerNorm) op()  {}
func (Activation) op() {}
func (Add) op()        {}
func (Multiply) op()   {}
func (MatMul) op()     {}
func (Sum) op()        {}
func (Softmax) op()    {}
func (Broadcast) op()  {}
func (Reshape) op()    {}
func (Transpose) op()  {}
func (Concat) op()     {}
func (Slice) op()      {}
func (Pad) op()        {}
func (Gather) op()     {}
func (Repeat) op()     {}
