package cli

import "github.com/spf13/cobra"

// addSome gives cmd only the named ones of the flags that addAll adds.
func addSome(cmd *cobra.Command, addAll func(*cobra.Command), names ...string) {
	var all cobra.Command
	addAll(&all)
	for _, name := range names {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

// reword replaces the help of shared flags, by their names, with what they mean to cmd.
func reword(cmd *cobra.Command, usages map[string]string) {
	for name, usage := range usages {
		cmd.Flags().Lookup(name).Usage = usage
	}
}
