package promptcache

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A digester sums up what a value says, however that is written: a string equals a list of one text block,
// and the order of members, cache marks and what SDKs add when they echo a reply make no difference.
// It is the function that sums up a string, which it is given with its quotes.
type digester func(quoted []byte) uint64

// sampled is how much of each end of a long string goes into a quick digest.
const sampled = 256

func quickDigest(value []byte) uint64 { return digester(sumOfEnds).of(value) }
func fullDigest(value []byte) uint64  { return digester(sumOfAll).of(value) }

// decodedDigest is the same whichever of the characters are escaped, which is slower.
func decodedDigest(value []byte) uint64 { return digester(sumOfText).of(value) }

func sumOfAll(quoted []byte) uint64  { return xxhash.Sum64(quoted[1 : len(quoted)-1]) }
func sumOfText(quoted []byte) uint64 { return xxhash.Sum64String(jsonscan.Unquote(quoted)) }

func sumOfEnds(quoted []byte) uint64 {
	text := quoted[1 : len(quoted)-1]
	if len(text) <= 2*sampled {
		return xxhash.Sum64(text)
	}
	return mix(xxhash.Sum64(text[:sampled]), xxhash.Sum64(text[len(text)-sampled:]), uint64(len(text)))
}

func (d digester) of(value []byte) uint64 {
	s := jsonscan.Skim(value)
	return d.next(&s)
}

// next steps over a value, and returns its digest.
func (d digester) next(s *jsonscan.Skimmer) (sum uint64) {
	switch s.Next() {
	case '"':
		return d(s.Skip())
	case '{', '[':
	case 'n', 0:
		s.Skip()
		return 0
	default:
		return xxhash.Sum64(s.Skip())
	}
	for name := range s.Names {
		switch name {
		case "":
			sum = sum*31 + d.next(s)
		case "role", "type", "status", "cache_control", "prompt_cache_breakpoint":
			s.Skip()
		default:
			sum += d.next(s)
		}
	}
	return sum
}

// mix hashes numbers in order. It has no seed, so that replicas agree.
func mix(values ...uint64) (sum uint64) {
	for _, v := range values {
		sum = bits.RotateLeft64((sum+v+1)*0x9e3779b97f4a7c15, 31) * 0xbf58476d1ce4e5b9
		sum ^= sum >> 29
	}
	return sum
}
