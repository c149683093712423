package main

import "github.com/spf13/cobra"

func trainCommand(a *app) *cobra.Command {
	return group("train", "Train a model of verbs or of relations", trainVerbsCommand(a), trainRelationsCommand(a))
}
