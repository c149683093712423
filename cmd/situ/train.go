package main

import "github.com/spf13/cobra"

func trainCommand(a *app) *cobra.Command {
	return group("train", "Train a model of verbs, relations or moments", trainVerbsCommand(a), trainRelationsCommand(a), trainMomentsCommand(a))
}
