package quality

import "slices"

func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// A numbering gives keys the numbers from 0, in order of first appearance.
type numbering[K comparable] map[K]int

func (n numbering[K]) of(key K) int {
	number, ok := n[key]
	if !ok {
		number = len(n)
		n[key] = number
	}
	return number
}

// groups splits items by a key, in order of first appearance. A part may share their memory.
func groups[T any, K comparable](items []T, key func(T) K) [][]T {
	numbers, places := numbering[K]{}, make([]int32, len(items))
	var sizes []int
	var last K
	for i, item := range items {
		if k := key(item); i > 0 && k == last {
			places[i] = places[i-1]
		} else {
			last, places[i] = k, int32(numbers.of(k))
		}
		if int(places[i]) == len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[places[i]]++
	}
	if len(sizes) == 1 {
		return [][]T{slices.Clip(items)}
	}
	parts, room := make([][]T, len(sizes)), make([]T, len(items))
	for n, size := range sizes {
		parts[n], room = room[:0:size], room[size:]
	}
	for i, n := range places {
		parts[n] = append(parts[n], items[i])
	}
	return parts
}
