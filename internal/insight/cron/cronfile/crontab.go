package cronfile

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var setting = regexp.MustCompile(`^["']?([A-Za-z_][\w.-]*)["']?\s*=\s*(.*)$`)

func (p *parser) readCrontab(text string) {
	p.Form = Crontab
	var zone *time.Location
	var commands []string
	set, number := map[string]bool{}, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); p.full() || isComment(line) {
			continue
		}
		if m := setting.FindStringSubmatch(line); m != nil {
			set[m[1]] = true
			if m[1] == "CRON_TZ" {
				zone = p.zone(number, m[1], strings.Trim(m[2], `"'`))
			}
			continue
		}
		e := Entry{Line: number, Zone: zone}
		if line[0] == '-' { // cronie's mark for a job that is not logged
			e.before, line = "-", line[1:]
		}
		words, length := strings.Fields(line), numFields
		if strings.HasPrefix(line, "@every ") {
			length = 2
		} else if strings.HasPrefix(line, "@") {
			length = 1
		}
		if len(words) <= length {
			p.fail(number, errors.New("want five fields and a command, NAME=VALUE, or a comment that starts with #"))
			continue
		}
		e.Spec, commands = strings.Join(words[:length], " "), append(commands, strings.Join(words[length:], " "))
		p.add(e)
	}
	if len(p.faults) == 0 {
		p.nameEntries(commands)
	}
	if set["CRON_TZ"] {
		p.Notes = append(p.Notes, "CRON_TZ is taken as the zone of the lines below it, as cronie takes it. Not every cron does.")
	} else if set["TZ"] {
		p.Notes = append(p.Notes, "TZ sets the zone of the commands, and in most crons not that of the schedule. If yours follows it, give --cron-tz.")
	}
}

// nameEntries must tell the system's form, which has a user before each command, from a user's.
func (p *parser) nameEntries(commands []string) {
	name := filepath.ToSlash(p.name)
	system := strings.HasSuffix(name, "etc/crontab") || path.Base(path.Dir(name)) == "cron.d" ||
		slices.ContainsFunc(commands, systemUser.MatchString)
	for i, command := range commands {
		if system {
			_, command, _ = strings.Cut(command, " ")
		}
		p.Entries[i].Name = program(command)
	}
}

var (
	systemUser = regexp.MustCompile(`^(root|www-data|nobody) `)
	// opaque is an escape, a quotation or a substitution; or all that follows a comment's mark, a % or an open one.
	opaque     = regexp.MustCompile(`\\.|'[^']*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|\$\([^()]*\)|(?:['"%#` + "`" + `]|\$[({]).*`)
	separator  = regexp.MustCompile(`&&|\|\||;`)
	preamble   = regexp.MustCompile(`^(cd|test|\[|\.|source|export|sleep|set|umask|command)$`)
	launcher   = regexp.MustCompile(`^(env|nice|nohup|exec|chronic|(ba|z|da)?sh|python[\d.]*|node|ruby|perl|php)$`)
	programish = regexp.MustCompile(`^[\pL\d_][\pL\d_.-]{0,59}$`)
)

// program returns the name of what a command runs, or "". It reads no further than
// it is sure of, so that it never returns an argument or a variable's value.
func program(command string) (name string) {
	for _, part := range separator.Split(opaque.ReplaceAllString(command, "?"), -1) {
		for word := range strings.FieldsSeq(part) {
			if strings.Contains(word, "=") && word[0] != '-' {
				continue
			}
			if preamble.MatchString(word) {
				break
			}
			base := path.Base(word)
			if word[0] == '-' || !programish.MatchString(base) {
				return name
			}
			if name = base; !launcher.MatchString(name) {
				return name
			}
		}
	}
	return name
}
