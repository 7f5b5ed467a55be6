package cli

import (
	"os"
	"testing"
)

func TestCheck_PrintsTheSchemaBesideABrokenConfig(t *testing.T) {
	want, err := os.ReadFile("../../deploy/hourgate.schema.json")
	check(t, err)
	enter(t, "lisen: [")
	stdout, _, status := run("check --schema")
	equal(t, "status", status, 0)
	equal(t, "it is the one in deploy", stdout == string(want), true)
}
