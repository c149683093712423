package train

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"situ/events/relations"
)

// Report writes the accuracy of one or more runs, such as those of several seeds, and the confusions of the main view.
func Report(w io.Writer, runs ...Outcomes) error {
	main := runs[0].Main()
	if len(runs[0][main]) == 0 {
		return errors.New("no relation can be scored: none has an EvRel, or no two annotators agree")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SSRS\tPAIRS\tMACRO %\t95% INTERVAL\tTOP-1 %\tCALIBRATION ERROR")
	var confusion Confusion
	for _, view := range []View{Annotated, Plain, Predicted} {
		var all []Outcome
		var macros []float64
		for _, run := range runs {
			all, macros = append(all, run[view]...), append(macros, Confuse(run[view]).Macro())
		}
		if len(all) == 0 {
			continue
		}
		macro := fmt.Sprintf("%.1f", stat.Mean(macros, nil))
		if len(runs) > 1 {
			macro += fmt.Sprintf(" (sd %.1f)", stat.StdDev(macros, nil))
		}
		low, high := Interval(all)
		fmt.Fprintf(table, "%s\t%d\t%s\t%.1f to %.1f\t%.1f\t%.1f\n", view, len(all)/len(runs), macro, low, high, Confuse(all).Top1(), CalibrationError(all))
		if view == main {
			confusion = Confuse(all)
		}
	}
	fmt.Fprintf(table, "\nTRUE, BY ANSWER")
	for _, label := range relations.Labels {
		fmt.Fprintf(table, "\t%s", label)
	}
	fmt.Fprintln(table, "\tRECALL %\tPRECISION %")
	answers := confusion.Predictions()
	for label, row := range confusion {
		fmt.Fprint(table, relations.Labels[label])
		for _, n := range row {
			fmt.Fprintf(table, "\t%.0f", n/float64(len(runs)))
		}
		fmt.Fprintf(table, "\t%.0f\t%.0f\n", 100*row[label]/max(1, floats.Sum(row[:])), 100*row[label]/max(1, answers[label]))
	}
	return table.Flush()
}
