package config

import (
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"testing"
)

// textTypes adds to found each type under t that the config writes as one value.
func textTypes(t reflect.Type, found map[reflect.Type]bool) {
	if _, seen := found[t]; seen {
		return
	}
	found[t] = reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch kind := t.Kind(); kind { //nolint:exhaustive // the rest hold no other type
	case reflect.Pointer, reflect.Slice, reflect.Map:
		textTypes(t.Elem(), found)
	case reflect.Struct:
		for _, index := range fieldsOf(t) {
			textTypes(t.FieldByIndex(index).Type, found)
		}
	}
}

// FuzzValue tries one text as every kind of value, so a new kind is fuzzed as soon as a key has it.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{"30s", "6w", "32MB", "Asia/Kolkata", "p/m", "95%", "0.1", "600/m", "2M/h", "p95", "3x", "nginx", "none", "09:00-17:00", "mon-fri", "NaN", "inf%", "infx"} {
		f.Add(seed)
	}
	types := map[reflect.Type]bool{}
	textTypes(reflect.TypeFor[Config](), types)
	notFinite := regexp.MustCompile(`(^|[{: ])(NaN|[+-]Inf)($|[}, ])`)
	f.Fuzz(func(t *testing.T, text string) {
		for kind, isText := range types {
			v := reflect.New(kind)
			if !isText || v.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)) != nil {
				continue
			}
			if got := fmt.Sprintf("%#v", v.Elem()); notFinite.MatchString(got) && kind != reflect.TypeFor[Target]() {
				t.Errorf("%q is read as the %v %s", text, kind, got)
			}
		}
	})
}
