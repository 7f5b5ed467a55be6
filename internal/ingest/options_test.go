package ingest

import "testing"

// FuzzOptions reads a clean file with any flags.
func FuzzOptions(f *testing.F) {
	f.Add("first_token=a.wait:ms", "a=b", "gb18030")
	f.Add("model=", "a = b", "")
	f.Fuzz(func(t *testing.T, column, rename, encoding string) {
		calls, s, err := read(t, clean, Options{Columns: []string{column}, Renames: []string{rename}, Encoding: encoding})
		if err == nil && (len(calls) == 0 || s.Records != int64(len(calls))) {
			t.Errorf("got %d records, a count of %d and no error", len(calls), s.Records)
		}
	})
}
