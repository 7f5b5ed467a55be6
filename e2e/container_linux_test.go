package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/hourgate/hourgate/internal/testkit"
)

// isolate gives the test's goroutine, and each process that it starts, mounts, a host name and a network of their own.
// That has only loopback, so the shipped configs can keep their ports and their providers. Go's HTTP client dials on
// other goroutines, so these tests call with curl.
func isolate(t *testing.T) {
	t.Helper()
	needs(t, "sh", "curl")
	runtime.LockOSThread() // never unlocked, so that the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWNS); err != nil {
		testkit.Missing(t, "namespaces need root: "+err.Error())
	}
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	check(t, err)
	loopback.SetUint16(unix.IFF_UP)
	check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, program+" is not on PATH")
		}
	}
}

// outputOf runs a command that must succeed.
func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// A container stands in for a runtime's: it runs commands in a root, as a user, with nothing of the test's environment.
type container struct {
	t                       *testing.T
	root, dir               string
	user                    syscall.Credential
	env                     []string
	entrypoint, cmd, health []string
}

// newContainer follows the Dockerfile, except that it takes the binary which the tests have built.
func newContainer(t *testing.T) *container {
	t.Helper()
	c := &container{t: t, root: t.TempDir()}
	check(t, os.Chmod(c.root, 0o755))
	copied := t.TempDir()
	for line := range strings.Lines(strings.ReplaceAll(textOf(t, "../Dockerfile"), "\\\n", "")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		words := strings.Fields(rest)
		switch instruction {
		case "COPY":
			for _, file := range words[:len(words)-1] {
				if words[len(words)-1] == "./" {
					check(t, os.WriteFile(filepath.Join(copied, filepath.Base(file)), []byte(textOf(t, "../"+file)), 0o600))
				}
			}
		case "RUN":
			if strings.Contains(rest, "go build") {
				rest = "install -D " + binary + " " + words[slices.Index(words, "-o")+1]
			}
			step := exec.Command("sh", "-c", strings.ReplaceAll(rest, " /out/", " "+c.root+"/"))
			step.Dir = copied
			outputOf(t, step)
		case "ENV":
			c.env = append(c.env, words...)
		case "USER":
			_, err := fmt.Sscanf(rest, "%d:%d", &c.user.Uid, &c.user.Gid)
			check(t, err)
		case "WORKDIR":
			c.dir = rest
		case "ENTRYPOINT":
			check(t, json.Unmarshal([]byte(rest), &c.entrypoint))
		case "CMD":
			check(t, json.Unmarshal([]byte(rest), &c.cmd))
		case "HEALTHCHECK":
			_, list, _ := strings.Cut(rest, " CMD ")
			check(t, json.Unmarshal([]byte(list), &c.health))
		}
	}
	return c
}

func (c *container) command(args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Path: args[0], Args: args, Dir: c.dir, Env: c.env}
	if !filepath.IsAbs(cmd.Path) {
		cmd.Path = "/usr/bin/" + cmd.Path
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: c.root, Credential: &c.user}
	return cmd
}

// start runs the image's command as process 1, and waits for its health check.
func (c *container) start(hostname string) *testkit.Server {
	c.t.Helper()
	check(c.t, unix.Sethostname([]byte(hostname)))
	cmd := c.command(slices.Concat(c.entrypoint, c.cmd)...)
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWPID
	s := testkit.Start(c.t, cmd)
	await(c.t, "the health check", c.healthy)
	return s
}

func (c *container) healthy() bool { return c.command(c.health...).Run() == nil }

func (c *container) write(path, text string) {
	c.t.Helper()
	check(c.t, os.WriteFile(filepath.Join(c.root, path), []byte(text), 0o644))
}

// addSimulator starts a simulated provider, and adds it to the config as a user would.
func (c *container) addSimulator() {
	c.t.Helper()
	c.write(shippedConfig, textOf(c.t, c.root+shippedConfig)+"\n"+simulatorConfig(c.t))
}

func simulatorConfig(t *testing.T) string {
	t.Helper()
	addr := "127.0.0.1:" + testkit.FreePort(t)
	testkit.Start(t, newHome(t).command(context.WithoutCancel(t.Context()), "sim", "--instant", "--listen", addr))
	await(t, "the simulator", func() bool { return statusOf("http://"+addr+"/v1/models", "") == 200 })
	return "providers: {sim: {base_url: 'http://" + addr + "'}}\n"
}

// nodeOf waits until `hourgate requests` in the container shows a call, and returns the node that served it.
func (c *container) nodeOf(id string) string {
	c.t.Helper()
	var out []byte
	await(c.t, "the record "+id, func() bool {
		out, _ = c.command("hourgate", "requests", "-c", shippedConfig, "--json", id).Output() // it fails until then
		return gjson.GetBytes(out, "outcome").Str == "ok"
	})
	return gjson.GetBytes(out, "node").Str
}

const (
	shippedConfig = "/etc/hourgate/hourgate.yaml"
	gatewayURL    = "http://127.0.0.1:8484"
	adminURL      = "http://127.0.0.1:8485"
)

// curl returns the reply with its headers, or nothing if there is none.
func curl(url, token string, flags ...string) string {
	if token != "" {
		flags = append(flags, "-H", "Authorization: Bearer "+token)
	}
	out, _ := exec.Command("curl", append(flags, "--silent", "--include", "--noproxy", "*", "--max-time", "30", url)...).Output()
	return string(out)
}

func statusOf(url, token string, flags ...string) int {
	status, _ := strconv.Atoi(strings.Fields(cmp.Or(curl(url, token, flags...), "none 0"))[1])
	return status
}

// relayed waits until the gateway streams a whole answer from the simulator, and returns the call's ID.
func relayed(t *testing.T, key string) string {
	t.Helper()
	var reply string
	await(t, "an answer", func() bool {
		reply = curl(gatewayURL+"/v1/chat/completions", key, "-H", "Content-Type: application/json", "-d",
			`{"model": "sim/any", "stream": true, "max_tokens": 20, "messages": [{"role": "user", "content": "Hello"}]}`)
		return strings.HasSuffix(reply, "data: [DONE]\n\n")
	})
	return idHeader.FindStringSubmatch(reply)[1]
}
