package teach

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"situ/internal/nn"
)

// batch is how many examples become rows at a time.
const batch = 512

// moments is all that a linear discriminant needs of some examples. Those of folds add up,
// so the examples are read once, however many models are fitted.
type moments struct {
	// products sums each row's outer product, and sums each class's rows.
	products, sums *mat.Dense
	// rows and examples count each class's.
	rows, examples []float64
}

func newMoments(size, classes int) moments {
	return moments{mat.NewDense(size, size, nil), mat.NewDense(classes, size, nil), make([]float64, classes), make([]float64, classes)}
}

func (m moments) observe(s scaling, examples []*example) {
	for some := range slices.Chunk(examples, batch) {
		rows := s.rows(some)
		products := blas32.General{Rows: rows.Cols, Cols: rows.Cols, Stride: rows.Cols, Data: make([]float32, rows.Cols*rows.Cols)}
		blas32.Gemm(blas.Trans, blas.NoTrans, 1, rows, rows, 0, products)
		accumulate(m.products.RawMatrix().Data, products.Data)
		for _, e := range some {
			m.examples[e.class]++
			for range e.windows {
				accumulate(m.sums.RawRowView(e.class), rows.Data[:rows.Cols])
				m.rows[e.class]++
				rows.Data = rows.Data[rows.Cols:]
			}
		}
	}
}

func accumulate(sums []float64, values []float32) {
	for i, v := range values {
		sums[i] += float64(v)
	}
}

func (m moments) add(other moments) {
	m.products.Add(m.products, other.products)
	m.sums.Add(m.sums, other.sums)
	floats.Add(m.rows, other.rows)
	floats.Add(m.examples, other.examples)
}

// discriminant scores each class by a linear function of a row.
type discriminant struct {
	weights blas32.General
	biases  []float32
	// priors holds the logarithm of each class's examples, which is -Inf with none.
	priors []float64
}

// fit models the classes as Gaussians with one covariance, for each of the ridges that steady it.
func (m moments) fit(ridges ...float64) (fitted []discriminant, err error) {
	classes, size := m.sums.Dims()
	means := mat.DenseCopyOf(m.sums)
	priors := make([]float64, classes)
	for class, rows := range m.rows {
		floats.Scale(1/max(rows, 1), means.RawRowView(class))
		priors[class] = math.Log(m.examples[class])
	}
	var scatter mat.Dense
	scatter.Mul(means.T(), m.sums)
	scatter.Sub(m.products, &scatter)
	for _, ridge := range ridges {
		steadied := mat.NewSymDense(size, slices.Clone(scatter.RawMatrix().Data))
		for i := range size {
			steadied.SetSym(i, i, steadied.At(i, i)+ridge)
		}
		var factors mat.Cholesky
		var weights mat.Dense
		if !factors.Factorize(steadied) || factors.SolveTo(&weights, means.T()) != nil {
			return nil, errors.New("the examples gave no stable classifier")
		}
		weights.Scale(floats.Sum(m.rows), &weights)
		d := discriminant{weights: blas32.General{Rows: classes, Cols: size, Stride: size}, priors: priors}
		for class := range classes {
			column := mat.Col(nil, class, &weights)
			for _, w := range column {
				d.weights.Data = append(d.weights.Data, float32(w))
			}
			d.biases = append(d.biases, float32(-floats.Dot(column, means.RawRowView(class))/2))
		}
		fitted = append(fitted, d)
	}
	return fitted, nil
}

// guess is a discriminant's scores for one row.
type guess struct {
	scores []float32
	priors []float64
	class  int
}

func (d discriminant) guess(s scaling, examples []*example) (guesses []guess) {
	rows, classes := s.rows(examples), d.weights.Rows
	if rows.Rows == 0 {
		return nil
	}
	scores := slices.Repeat(d.biases, rows.Rows)
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, rows, d.weights, 1, blas32.General{Rows: rows.Rows, Cols: classes, Stride: classes, Data: scores})
	for _, e := range examples {
		for range e.windows {
			guesses, scores = append(guesses, guess{scores[:classes], d.priors, e.class}), scores[classes:]
		}
	}
	return guesses
}

// shares writes each class's probability. Gaussians are overconfident, so scores are scaled by a sharpness.
func (g guess) shares(sharpness float64, into []float64) {
	for class, score := range g.scores {
		into[class] = sharpness*float64(score) + g.priors[class]
	}
	nn.Shares(into)
}

// calibrate returns the sharpness that makes held-out guesses likeliest, and their loss with it.
// As in Platt's scaling, labels are doubted a little, so that a few faultless guesses do not give certainty.
func calibrate(guesses []guess) (sharpness, loss float64) {
	guesses = slices.DeleteFunc(guesses, func(g guess) bool { return math.IsInf(g.priors[g.class], -1) })
	if len(guesses) == 0 {
		return 1, 0
	}
	doubt, shares := 1/float64(len(guesses)+2), make([]float64, len(guesses[0].scores))
	// The loss is convex, so the sign of its slope halves the range.
	low, high := 1e-4, 10.0
	for range 9 {
		var slope float64
		sharpness, loss = math.Sqrt(low*high), 0
		for _, g := range guesses {
			g.shares(sharpness, shares)
			loss -= math.Log(max(shares[g.class], 1e-9))
			slope -= (1 - doubt) * float64(g.scores[g.class])
			for class, share := range shares {
				slope += (share - doubt/float64(len(shares))) * float64(g.scores[class])
			}
		}
		if slope > 0 {
			high = sharpness
		} else {
			low = sharpness
		}
	}
	return sharpness, loss
}
