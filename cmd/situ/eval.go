package main

import "github.com/spf13/cobra"

func evalCommand(a *app) *cobra.Command {
	return group("eval", "Measure situ on labelled data", evalVerbsCommand(a), evalRelationsCommand(a), evalMomentsCommand(a))
}
