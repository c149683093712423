package nn

import "sync"

// Stretcher is an Executor that can compile a network once for all the lengths of its input.
type Stretcher interface {
	// Stretch takes one network at two lengths. Each extent in which they differ must be the length itself.
	Stretch(short, long *Graph) (Stretched, error)
}

// Stretched is a network that is compiled for any length.
type Stretched interface {
	// Run is as a Program's, for items of one length.
	Run(length int, items ...Item) ([]Result, error)
	Close()
}

// Lengths runs a network at any length of its input. On a Stretcher that takes one copy of the weights,
// in memory and on disk; on another executor, one for each length. Nothing is compiled until it is needed.
type Lengths struct {
	// Stretches tells whether another length costs nothing.
	Stretches bool

	mu       sync.Mutex
	compile  func() (Stretched, error)
	compiled Stretched
}

// NewLengths takes two lengths at which build works, which are equal if it has only one. Else neither may be 1 or the greatest,
// since a graph may leave out an operation there.
func NewLengths(e Executor, short, long int, build func(length int) (*Graph, error)) *Lengths {
	stretcher, ok := e.(Stretcher)
	if !ok || short == long {
		return &Lengths{compiled: NewFamily(e, build)}
	}
	return &Lengths{Stretches: true, compile: func() (Stretched, error) {
		first, err := build(short)
		if err != nil {
			return nil, err
		}
		second, err := build(long)
		if err != nil {
			return nil, err
		}
		return stretcher.Stretch(first, second)
	}}
}

// Run runs items of one length. It is safe for concurrent use.
func (l *Lengths) Run(length int, items ...Item) (_ []Result, err error) {
	l.mu.Lock()
	if l.compiled == nil {
		l.compiled, err = l.compile()
	}
	compiled := l.compiled
	if l.mu.Unlock(); err != nil {
		return nil, err
	}
	return compiled.Run(length, items...)
}

// Close frees what has been compiled, once every Run has returned.
func (l *Lengths) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.compiled != nil {
		l.compiled.Close()
	}
	if l.Stretches {
		l.compiled = nil
	}
}
