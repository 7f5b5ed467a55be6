package cli

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/testkit"
)

func TestBadUsageIsStatus2(t *testing.T) {
	enter(t, localConfig)
	write(t, "file.db", "")
	for line, message := range map[string]string{
		"reqests":           "Did you mean this?\n\trequests",
		"help reqests":      "Did you mean this?\n\trequests",
		"completion zhs":    `unexpected argument "zhs"`,
		"version now":       "unexpected argument \"now\"; see `hourgate version --help`",
		"version --jsn":     "unknown flag: --jsn; see `hourgate version --help`",
		"check other.yaml":  "a config is given as -c FILE",
		"check -c gone.yml": "read the config: open gone.yml",

		"check --data file.db":                      "file.db is a file",
		"requests --data file.db":                   "file.db is a file",
		"serve --listen 127.0.0.1:0 --data file.db": "file.db is a file",
		"demo --listen 127.0.0.1:0 --data file.db":  "file.db is a file",

		"serve --listen 127.0.0.1:0 other.yaml": "a config is given as -c FILE",
		"serve --listen 8484":                   "want a host and a port",
		"demo --listen 8484":                    "want a host and a port",
		"sim --listen 8485":                     "want a host and a port",

		"sim --listen 127.0.0.1:0 --fault melt":   `"melt" is not one of the kinds`,
		"sim --listen 127.0.0.1:0 --peak-hour 25": "must be from 0 to 24",
		"sim --listen 127.0.0.1:0 --speed 0":      "use --instant",
		"sim --listen 127.0.0.1:0 --tz Mars":      `--tz "Mars": want an IANA zone`,
	} {
		fails(t, line, 2, "hourgate: ", message)
	}
	left, err := os.ReadDir(".")
	check(t, err)
	equal(t, "files afterwards", len(left), 2)
}

func TestTakenPortIsStatus3(t *testing.T) {
	enter(t, localConfig)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	for _, command := range []string{"serve", "demo", "sim"} {
		fails(t, command+" --listen "+taken.Addr().String(), 3, "choose another address with --listen")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestUnwrittenResultIsStatus3(t *testing.T) {
	enter(t, localConfig)
	fill(t, history()...)
	for _, line := range []string{
		"version", "version --json", "check", "check --json",
		"requests", "requests --json", "requests --csv", "requests a", "requests a --json",
	} {
		var stderr strings.Builder
		equal(t, line, Main(strings.Fields(line), fullDisk{}, &stderr), 3)
		contains(t, line, stderr.String(), "the disk is full")
	}
}

func TestHelpIsAResult(t *testing.T) {
	for line, want := range map[string]string{
		"--help":          "hourgate demo",
		"help":            "hourgate demo",
		"help requests":   "--outcome",
		"sim -h":          "--fault",
		"completion":      "powershell",
		"completion bash": "__start_hourgate",
	} {
		contains(t, line, succeeds(t, line), want)
	}
}

func TestVersion(t *testing.T) {
	enter(t, "a config that is: [not read")
	text := succeeds(t, "version")
	equal(t, "--version", succeeds(t, "--version"), text)

	var got map[string]string
	check(t, json.Unmarshal([]byte(succeeds(t, "version --json")), &got))
	equal(t, "go", got["go"], runtime.Version())
	equal(t, "platform", got["platform"], runtime.GOOS+"/"+runtime.GOARCH)
	equal(t, "prices_as_of", got["prices_as_of"], catalog.AsOf())
	contains(t, "version", text, "hourgate "+got["version"]+" (", got["go"], got["platform"], got["prices_as_of"])
}

func TestVersion_HasTheLinkersStamps(t *testing.T) {
	version, commit = "v1.2.3", "0123456789abcdef"
	t.Cleanup(func() { version, commit = "", "" })
	contains(t, "text", succeeds(t, "version"), "hourgate v1.2.3 (", ", commit 0123456789ab\n")
	contains(t, "JSON", succeeds(t, "version --json"), `"version":"v1.2.3","commit":"0123456789abcdef"`)
}

func TestLoopbackOnly(t *testing.T) {
	for addr, want := range map[string]string{
		"": simListen, "localhost:9": "localhost:9", "[::1]:9": "[::1]:9",
		":9": "", "0.0.0.0:9": "", "[::]:9": "", "192.0.2.1:9": "", "localhost.example:9": "",
	} {
		got, err := loopbackOnly(addr, simListen)
		equal(t, addr, got, want)
		equal(t, addr+" is refused", err != nil, want == "")
	}
}

func TestShellQuote(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		testkit.Missing(t, "sh is not on PATH")
	}
	for _, text := range []string{"", "my data", "Ann's $HOME", `C:\a "b" *`, "`true`", "数据"} {
		got, err := exec.Command("sh", "-c", "printf '[%s]' "+shellQuote(text)).Output()
		check(t, err)
		equal(t, "what the shell read", string(got), "["+text+"]")
	}
}
