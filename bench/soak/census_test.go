package soak

import (
	"reflect"
	"strings"
	"sync"
	"unsafe"
)

// A census counts the entries in each of the gateway's maps, slices and channels, by the field that holds it.
// It leaves out libraries' types, and so the LRU caches, which have their size from the start. So has the ring of visits.
type census struct {
	entries map[string]int
	seen    map[place]bool
}

type place struct {
	at unsafe.Pointer
	of reflect.Type
}

// takeCensus walks all that root leads to, none of which may be in use.
func takeCensus(root any) map[string]int {
	c := census{map[string]int{}, map[place]bool{}}
	c.walk(reflect.ValueOf(root), "")
	return c.entries
}

func (c census) isNew(v reflect.Value) bool {
	p := place{v.UnsafePointer(), v.Type()}
	defer func() { c.seen[p] = true }()
	return !v.IsNil() && !c.seen[p]
}

func (c census) walk(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Interface:
		c.walk(v.Elem(), field)
	case reflect.Pointer:
		if c.isNew(v) {
			c.walk(v.Elem(), field)
		}
	case reflect.Chan:
		c.entries[field] += v.Len()
	case reflect.Map:
		if c.isNew(v) {
			c.entries[field] += v.Len()
			for _, value := range v.Seq2() {
				c.walk(value, field)
			}
		}
	case reflect.Slice:
		if !c.isNew(v) {
			return
		}
		c.entries[field] += v.Len()
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			c.walk(v.Index(i), field)
		}
	case reflect.Struct:
		c.walkStruct(v, field)
	default:
	}
}

func (c census) walkStruct(v reflect.Value, field string) {
	switch t := v.Type(); {
	case t.String() == "promptcache.visits":
	case t == reflect.TypeFor[sync.Map]():
		for _, value := range (*sync.Map)(v.Addr().UnsafePointer()).Range {
			c.entries[field]++
			c.walk(reflect.ValueOf(value), field)
		}
	case t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		target := t.Field(0).Type.Elem().Elem() // of its [0]*T
		c.walk(reflect.NewAt(target, v.FieldByName("v").UnsafePointer()), field)
	case t.PkgPath() == "" || strings.Contains(t.PkgPath(), "/hourgate/") && !strings.Contains(t.PkgPath(), "/testkit"):
		for i := range t.NumField() {
			c.walk(v.Field(i), t.String()+"."+t.Field(i).Name)
		}
	}
}
