//go:build bench

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/hourgate/hourgate/internal/testkit"
)

func inDir(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	return cmd
}

func theFile(t *testing.T, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(pattern)
	if err != nil || len(found) != 1 {
		t.Fatalf("%s matches %v: %v", pattern, found, err)
	}
	return found[0]
}

// release builds this machine's packages, and returns their directory. With -trimpath it would compile everything again.
func release(t *testing.T) string {
	dir := t.TempDir()
	config := regexp.MustCompile(`targets: .*\s+flags: \[-trimpath]`).
		ReplaceAllString(textOf(t, "../.goreleaser.yaml"), "targets: [linux_"+runtime.GOARCH+"]")
	check(t, os.WriteFile(dir+"/config.yaml", []byte(config+"dist: "+dir+"/dist\n"), 0o600))
	cmd := inDir("..", "goreleaser", "release", "--snapshot", "--config", dir+"/config.yaml")
	// It reads the commit only if there is a remote, as a clone has.
	cmd.Env = append(os.Environ(), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=remote.origin.url", "GIT_CONFIG_VALUE_0=file://"+dir)
	outputOf(t, cmd)
	return dir + "/dist"
}

// doesItsJob runs the demo, and then a gateway, in directories that hold nothing of the checkout.
func doesItsJob(t *testing.T, command func(args ...string) *exec.Cmd) {
	head := strings.TrimSpace(outputOf(t, inDir("..", "git", "rev-parse", "HEAD")))
	stamps := gjson.Parse(outputOf(t, command("version", "--json")))
	equal(t, "commit", stamps.Get("commit").Str, head)
	equal(t, "it has a version", strings.HasPrefix(stamps.Get("version").Str, "v"), true)

	demo := testkit.Start(t, command("demo"))
	// It first simulates six weeks, which is slow on a machine that is compiling.
	for start := time.Now(); !strings.Contains(demo.Output(), "Ctrl-C"); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 10*patience {
			t.Fatal("the demo did not start")
		}
	}
	await(t, "the demo's printed call", func() bool { // its providers fail now and then
		return strings.HasSuffix(paste(t, curlLine.FindString(demo.Output())), "data: [DONE]\n\n")
	})
	contains(t, "the dashboard", strings.ToLower(curl(gatewayURL, "")), "simulated")
	check(t, demo.Stop())

	serve := command("serve")
	dir := serve.Dir
	if serve.SysProcAttr != nil {
		dir = serve.SysProcAttr.Chroot + dir
	}
	check(t, os.WriteFile(dir+"/hourgate.yaml", []byte(simulatorConfig(t)), 0o644))
	gateway := testkit.Start(t, serve)
	id := relayed(t, "")
	check(t, gateway.Stop())
	equal(t, "outcome", gjson.Get(outputOf(t, command("requests", "--json", id)), "outcome").Str, "ok")
}

func shipsTheExtras(t *testing.T, dir string) {
	for _, file := range []string{"docs/install.md", "docs/images/dashboard.png", "deploy/hourgate.schema.json", "deploy/openapi.yaml",
		"deploy/grafana/hourgate.json", "deploy/nginx/hourgate.conf", "deploy/prometheus/rules.yml"} {
		equal(t, file+" is as in the checkout", textOf(t, dir+"/"+file) == textOf(t, "../"+file), true)
	}
}

func installedAt(t *testing.T, program string) func(...string) *exec.Cmd {
	dir := t.TempDir()
	return func(args ...string) *exec.Cmd {
		return &exec.Cmd{Path: program, Args: append([]string{program}, args...), Dir: dir, Env: []string{"TMPDIR=" + dir}}
	}
}

// The clone has what is committed, and nothing else.
func TestRelease_FromAClone(t *testing.T) {
	needs(t, "git")
	checkout, err := filepath.Abs("..")
	check(t, err)
	dir := t.TempDir()
	outputOf(t, inDir(dir, "git", "clone", "--quiet", "file://"+checkout, "clone"))
	install := inDir(dir+"/clone", "go", "install", "-buildvcs=true", "./cmd/hourgate")
	install.Env = append(os.Environ(), "GOBIN="+dir)
	outputOf(t, install)
	check(t, os.RemoveAll(dir+"/clone"))
	isolate(t)
	doesItsJob(t, installedAt(t, dir+"/hourgate"))
}

func TestRelease_Packages(t *testing.T) {
	needs(t, "goreleaser", "git", "tar", "sha256sum", "dpkg", "lintian", "strace", "systemd-analyze")
	dist := release(t)
	deb := theFile(t, dist+"/*.deb")
	equal(t, "files whose checksum holds", strings.Count(outputOf(t, inDir(dist, "sha256sum", "-c", "checksums.txt")), ": OK\n"), 2)

	t.Run("archive", func(t *testing.T) {
		t.Parallel()
		isolate(t)
		dir := t.TempDir()
		outputOf(t, inDir(dir, "tar", "-xzf", theFile(t, dist+"/*.tar.gz")))
		shipsTheExtras(t, theFile(t, dir+"/*"))
		doesItsJob(t, installedAt(t, theFile(t, dir+"/*/hourgate")))
	})
	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		testDeb(t, deb)
	})
	t.Run("lintian", func(t *testing.T) {
		t.Parallel()
		outputOf(t, exec.Command("lintian", "--fail-on", "error,warning", deb))
	})
}

// A debian is this machine's root under an overlay that takes every write.
type debian struct{ *container }

// fakeSystemctl notes what a running systemd would be asked, and leaves the rest to the real program.
const fakeSystemctl = `#!/bin/sh
case "$*" in
*start* | *stop* | *daemon-reload*) echo "$*" >>/run/asked ;;
*is-active*) exit 3 ;;
*) SYSTEMD_OFFLINE=1 exec /usr/bin/systemctl "$@" ;;
esac
`

func newDebian(t *testing.T) debian {
	isolate(t)
	dir := t.TempDir()
	check(t, unix.Mount("tmpfs", dir, "tmpfs", 0, ""))
	t.Cleanup(func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	outputOf(t, inDir(dir, "sh", "-ec", `mkdir upper work root
		mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work overlay root
		for empty in run tmp dev; do mount -t tmpfs tmpfs root/$empty; done
		mount -t proc proc root/proc
		mknod -m 666 root/dev/null c 1 3
		mkdir -p root/run/systemd/system root/run/bin`))
	d := debian{&container{t: t, root: dir + "/root", dir: "/tmp", env: []string{"PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin"}}}
	d.write("/run/bin/systemctl", fakeSystemctl)
	d.sh("chmod +x /run/bin/systemctl; rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/*") // an image may forbid services and docs
	return d
}

func (d debian) sh(script string) string {
	d.t.Helper()
	return strings.TrimSpace(outputOf(d.t, d.command("/bin/sh", "-ec", script)))
}

// dpkg returns what it asked of systemd.
func (d debian) dpkg(args string) string {
	d.t.Helper()
	return d.sh(": >/run/asked; dpkg " + args + " >/run/log 2>&1 || { cat /run/log; exit 1; }; cat /run/asked")
}

func testDeb(t *testing.T, deb string) {
	d := newDebian(t)
	d.write("/tmp/first.deb", textOf(t, deb))
	contains(t, "installing", d.dpkg("-i first.deb"), "start hourgate.service")
	equal(t, "the service", d.sh("systemctl is-enabled hourgate"), "enabled")
	equal(t, "complaints about the unit", d.sh("systemd-analyze verify --man=no /lib/systemd/system/hourgate.service"), "")
	shipsTheExtras(t, d.root+"/usr/share/doc/hourgate")
	const modes = "stat -c '%a %U:%G' /etc/hourgate /etc/hourgate/hourgate.env /var/lib/hourgate | xargs"
	const private = "750 root:hourgate 600 root:root 700 hourgate:hourgate"
	equal(t, "modes", d.sh(modes), private)
	contains(t, "completion", d.sh("bash -c '. /usr/share/bash-completion/completions/hourgate; complete -p hourgate'"), "__start_hourgate")

	service := *d.container
	ids := gjson.Parse(d.sh("echo [$(id -u hourgate),$(id -g hourgate)]"))
	service.user = syscall.Credential{Uid: uint32(ids.Get("0").Int()), Gid: uint32(ids.Get("1").Int())}
	doesItsJob(t, func(args ...string) *exec.Cmd { return service.command(append([]string{"hourgate"}, args...)...) })
	id := servesWithinItsFilter(&service)

	d.sh(`echo OPENAI_API_KEY=mine >>/etc/hourgate/hourgate.env
		dpkg-deb -R first.deb next; sed -i 's/^Version: .*/&.1/' next/DEBIAN/control; dpkg-deb -Znone -b next next.deb`)
	const edited = "cat /etc/hourgate/hourgate.yaml /etc/hourgate/hourgate.env"
	edits := d.sh(edited)
	asked := d.dpkg("-i next.deb")
	contains(t, "upgrading", asked, "restart hourgate.service")
	equal(t, "an upgrade stops the service early", strings.Contains(asked, "stop"), false)
	equal(t, "the config after an upgrade", d.sh(edited), edits)
	equal(t, "modes after an upgrade", d.sh(modes), private)

	contains(t, "removing", d.dpkg("-r hourgate"), "stop hourgate.service")
	d.sh("test ! -e /usr/bin/hourgate")
	equal(t, "the config after removal", d.sh(edited), edits)
	contains(t, "installing again", d.dpkg("-i next.deb"), "start hourgate.service")
	d.sh("systemctl disable hourgate")
	equal(t, "an upgrade starts a disabled service", strings.Contains(d.dpkg("-i next.deb"), "start"), false)
	d.sh("systemctl enable hourgate")

	d.dpkg("--purge hourgate")
	equal(t, "what a purge leaves in /etc", d.sh("find /etc -name '*hourgate*'; dpkg-statoverride --list | grep hourgate || true"), "")
	d.dpkg("-i first.deb")
	service.nodeOf(id)
}

// servesWithinItsFilter runs the unit's command under strace, checks each system call against the unit's filter, and
// returns the ID of a call that it relayed.
func servesWithinItsFilter(c *container) string {
	t := c.t
	unit := settingsOf(textOf(t, c.root+"/lib/systemd/system/hourgate.service"))
	allowed := map[string]bool{}
	var set func(name string, allow bool)
	set = func(name string, allow bool) {
		allowed[name] = allow
		if name[0] == '@' {
			for _, m := range regexp.MustCompile(`(?m)^\s+([@\w-]+)$`).FindAllStringSubmatch(outputOf(t, exec.Command("systemd-analyze", "syscall-filter", name)), -1) {
				set(m[1], allow)
			}
		}
	}
	for _, line := range unit["SystemCallFilter"] {
		for name := range strings.FieldsSeq(strings.TrimPrefix(line, "~")) {
			set(name, line[0] != '~')
		}
	}

	c.addSimulator()
	gateway := testkit.Start(t, c.command(strings.Fields("strace -D -f -o /tmp/trace "+unit["ExecStart"][0])...))
	id := relayed(t, "")
	check(t, gateway.Stop())
	used := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^\d+ +(\w+)\(`).FindAllStringSubmatch(textOf(t, c.root+"/tmp/trace"), -1) {
		used[m[1]] = true
	}
	equal(t, "the clock's state is read", used["adjtimex"], true)
	for name := range used {
		equal(t, "the filter allows "+name, allowed[name], true)
	}
	return id
}
