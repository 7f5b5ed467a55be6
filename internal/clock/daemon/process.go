package daemon

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// byComm has the kernel's names for processes, which it cuts to 15 bytes.
var byComm = map[string]Kind{"chronyd": Chrony, "ntpd": NTPd, "systemd-timesyn": Timesyncd, "ntp-daemon": NTPdRS, "phc2sys": PHC2Sys}

// running lists the daemons under proc. Where there is no such directory it finds none.
func running(proc string) (daemons []*Daemon) {
	entries, _ := os.ReadDir(proc)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		dir := filepath.Join(proc, entry.Name())
		comm, _ := os.ReadFile(filepath.Join(dir, "comm")) // it may have ended
		kind, ok := byComm[strings.TrimSpace(string(comm))]
		if !ok {
			continue
		}
		line, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
		words := strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
		// A zombie has no command line, and OpenNTPD's helpers have a title in its place.
		if words[0] == "" || strings.HasPrefix(words[0], "ntpd: ") {
			continue
		}
		d := &Daemon{Kind: kind, PID: record.Some(pid), args: words[1:]}
		// A daemon may fork a helper, which has the same command line.
		if !slices.ContainsFunc(daemons, func(other *Daemon) bool { return other.Kind == kind && slices.Equal(other.args, d.args) }) {
			d.locate(dir)
			daemons = append(daemons, d)
		}
	}
	return daemons
}

// locate finds the file that the process in dir has read.
func (d *Daemon) locate(dir string) {
	root := filepath.Join(dir, "root")
	if _, err := os.Stat(root); err == nil && !sameFile(root, "/") {
		d.root = root
	}
	switch d.Kind {
	case Chrony:
		if line := chronyLine(d.args); len(line.rest) == 0 {
			d.file = cmp.Or(line.flags['f'], usualFile(Chrony, d.root))
		}
	case NTPd:
		d.file = cmp.Or(ntpdLine(d.args).flags['c'], usualFile(NTPd, d.root))
	}
	if cwd, err := os.Readlink(filepath.Join(dir, "cwd")); err == nil && d.file != "" && !filepath.IsAbs(d.file) {
		d.file = filepath.Join(cwd, d.file)
	}
}

// A commandLine is a daemon's arguments, as getopt reads them.
type commandLine struct {
	flags map[byte]string
	rest  []string
}

func (c commandLine) has(flag byte) bool {
	_, ok := c.flags[flag]
	return ok
}

func chronyLine(args []string) commandLine { return getopt(args, "fFlLPtu", nil) }

func ntpdLine(args []string) commandLine {
	return getopt(args, "cDfiIklpPrstuUwzZ", map[string]byte{"configfile": 'c', "slew": 'x', "panicgate": 'g', "force-step-once": 'G'})
}

// getopt is told which flags take a value, and the long names that matter. Unlike
// Go's parsers of flags, it passes over those that it does not know.
func getopt(args []string, valued string, long map[string]byte) commandLine {
	c := commandLine{flags: map[byte]string{}}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if name, ok := strings.CutPrefix(arg, "--"); ok {
			name, value, _ := strings.Cut(name, "=")
			if long[name] == 0 {
				continue
			}
			arg = "-" + string(long[name]) + value
		}
		if !strings.HasPrefix(arg, "-") {
			c.rest = append(c.rest, arg)
			continue
		}
		for j := 1; j < len(arg); j++ {
			c.flags[arg[j]] = ""
			if strings.IndexByte(valued, arg[j]) < 0 {
				continue
			}
			c.flags[arg[j]] = arg[j+1:]
			if j+1 == len(arg) && i+1 < len(args) {
				i++
				c.flags[arg[j]] = args[i]
			}
			break
		}
	}
	return c
}
