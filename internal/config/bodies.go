package config

import "errors"

// A Memory is a number of bytes that may be more than any one thing's [Size].
type Memory int64

// UnmarshalText reads an amount of memory.
func (m *Memory) UnmarshalText(text []byte) error {
	n, ok := parseBytes(text, 1e6, 1<<40)
	if !ok {
		return errors.New("want a size from 1MB to 1TiB, such as 2GiB")
	}
	*m = Memory(n)
	return nil
}

func (m Memory) String() string { return Size(m).String() }

// completeBodies sees that the largest body has room when it is alone. A compressed one
// is held in both forms for a moment, and a large one may not use all the room.
func (c *Config) completeBodies(src *source) {
	least := 4 * Memory(c.MaxBody)
	if c.MaxBodies == 0 {
		c.MaxBodies = max(1<<30, least)
	} else if c.MaxBodies < least {
		src.fail("max_bodies", "want at least four times max_body, which makes %v; or lower max_body", least)
	}
}
