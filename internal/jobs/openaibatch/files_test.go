package openaibatch

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestShippedNginxLetsTheLargestFileThrough(t *testing.T) {
	site, err := os.ReadFile("../../../deploy/nginx/hourgate.conf")
	if err != nil {
		t.Fatal(err)
	}
	_, setting, _ := strings.Cut(string(site), "client_max_body_size")
	var mib int64
	if _, err := fmt.Sscanf(setting, "%dm;", &mib); err != nil || mib<<20 <= maxBytes {
		t.Errorf("nginx takes %d MiB (%v), which has no room for a file of %d MiB in its form", mib, err, maxBytes>>20)
	}
}
