package cronfile

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An object is what is read of a Kubernetes object or a workflow. Its members stay
// nodes, since other kinds of object give the same keys other types.
type object struct {
	Kind     yaml.Node `yaml:"kind"`
	Metadata yaml.Node `yaml:"metadata"`
	Spec     yaml.Node `yaml:"spec"`
	Items    yaml.Node `yaml:"items"`
	Name     yaml.Node `yaml:"name"`
	On       yaml.Node `yaml:"on"`
}

var yamlFault = regexp.MustCompile(`^yaml: line (\d+): (.*)`)

// readYAML reads JSON too.
func (p *parser) readYAML(text string) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for !p.full() {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			line, reason := 1, "not valid YAML or JSON"
			if m := yamlFault.FindStringSubmatch(err.Error()); m != nil {
				line, _ = strconv.Atoi(m[1]) // it is digits
				reason += ": " + m[2]
			}
			p.fail(line, errors.New(reason))
			return
		}
		for _, root := range document.Content {
			if root.Kind == yaml.SequenceNode {
				p.readItems(root, "")
			} else {
				p.readDocument(root)
			}
		}
	}
}

// decode fills v from a mapping, and reports whether there was a sound one.
func (p *parser) decode(n *yaml.Node, v any) bool {
	if resolve(n).Kind != yaml.MappingNode {
		return false
	}
	err := n.Decode(v)
	if err != nil { // it would quote values
		p.fail(n.Line, errors.New("the mapping that starts here repeats a key, or has a value of the wrong type"))
	}
	return err == nil
}

func resolve(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

// scalar returns "" for a null, and for what is not a scalar.
func scalar(n *yaml.Node) string {
	if n = resolve(n); n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

func (p *parser) readDocument(root *yaml.Node) {
	var o object
	if !p.decode(root, &o) {
		return
	}
	switch kind := scalar(&o.Kind); {
	case kind == "CronJob":
		p.readCronJob(root.Line, &o)
	case strings.HasSuffix(kind, "List"):
		p.readItems(resolve(&o.Items), strings.TrimSuffix(kind, "List"))
	case kind == "":
		p.readWorkflow(&o)
	}
}

// readItems takes the kind of items that name none, as those of the API's CronJobList do not.
func (p *parser) readItems(items *yaml.Node, kind string) {
	for _, item := range items.Content {
		var o object
		if !p.full() && p.decode(item, &o) && cmp.Or(scalar(&o.Kind), kind) == "CronJob" {
			p.readCronJob(item.Line, &o)
		}
	}
}

func (p *parser) setForm(line int, form Form) {
	if p.Form = cmp.Or(p.Form, form); p.Form != form {
		p.fail(line, errors.New("CronJobs and a workflow cannot share a file"))
	}
}

// zonePrefix is how a CronJob named its zone before there was timeZone.
var zonePrefix = regexp.MustCompile(`^(?:CRON_)?TZ=(\S+)\s+`)

func (p *parser) readCronJob(line int, o *object) {
	p.setForm(line, Kubernetes)
	var metadata struct{ Name, Namespace string }
	var spec struct {
		Schedule yaml.Node
		TimeZone yaml.Node `yaml:"timeZone"`
		Suspend  bool
	}
	faults := len(p.faults)
	p.decode(&o.Metadata, &metadata)
	p.decode(&o.Spec, &spec)
	if len(p.faults) > faults {
		return
	}
	e := Entry{
		Line: spec.Schedule.Line, Name: strings.TrimPrefix(metadata.Namespace+"/"+metadata.Name, "/"), Spec: scalar(&spec.Schedule),
		Zone: p.zone(spec.TimeZone.Line, "timeZone", scalar(&spec.TimeZone)), Suspended: spec.Suspend, before: `schedule: "`, after: `"`,
	}
	if e.Spec == "" {
		p.fail(cmp.Or(e.Line, line), errors.New("a CronJob needs spec.schedule, as a string; render a template first"))
		return
	}
	if o.Spec.Style == yaml.FlowStyle && spec.Schedule.Style == yaml.DoubleQuotedStyle { // right in JSON, and in YAML too
		e.before = `"schedule": "`
	}
	if m := zonePrefix.FindStringSubmatch(e.Spec); m != nil {
		e.Zone, e.Spec = p.zone(e.Line, "schedule", m[1]), e.Spec[len(m[0]):]
		e.before += strings.TrimSpace(m[0]) + " "
	}
	p.add(e)
}

func (p *parser) readWorkflow(o *object) {
	var on struct{ Schedule yaml.Node }
	if !p.decode(&o.On, &on) || on.Schedule.IsZero() {
		return
	}
	p.setForm(on.Schedule.Line, GitHub)
	wrong := errors.New("want a list under on.schedule, of items such as - cron: '17 3 * * *'")
	list := resolve(&on.Schedule)
	if list.Kind != yaml.SequenceNode {
		p.fail(list.Line, wrong)
		return
	}
	for _, item := range list.Content {
		var s struct{ Cron, Timezone yaml.Node }
		if p.full() {
			return
		}
		if !p.decode(item, &s) || scalar(&s.Cron) == "" {
			p.fail(item.Line, wrong)
			continue
		}
		p.add(Entry{
			Line: s.Cron.Line, Name: scalar(&o.Name), Spec: scalar(&s.Cron),
			Zone: p.zone(s.Timezone.Line, "timezone", scalar(&s.Timezone)), before: "cron: '", after: "'",
		})
	}
}
