package store

import (
	"context"
	"time"
)

// MaxSkew is how far the clocks of processes that share a store may differ.
const MaxSkew = time.Minute

// A Lease says who holds what it claims, and for how long unless it is renewed.
type Lease struct {
	Holder     string
	Now, Until time.Time
}

// lapsed is the condition that another's lease is over. One that ends later than it could
// have been asked for is from before the clock was set back.
const lapsed = `holder <> ?1 AND (lease_until <= ?2 OR lease_until > ?3)`

func (l Lease) lapsedArgs(more ...any) []any {
	return append([]any{l.Holder, micros(l.Now), micros(l.Until.Add(MaxSkew))}, more...)
}

// Renew extends all that a holder has, and returns the ids of its jobs and the tokens of its batches.
// One that is missing has been cancelled or taken.
func (s *Store) Renew(l Lease) (ids []string, err error) {
	err = s.write(func(tx *txn) (err error) {
		ids, err = gather(tx, scanValue[string], `UPDATE jobs SET lease_until = ? WHERE state = 'running' AND holder = ? RETURNING id`, micros(l.Until), l.Holder)
		if err != nil {
			return err
		}
		tokens, err := gather(tx, scanValue[string], `UPDATE job_batches SET lease_until = ? WHERE holder = ? AND holder <> '' RETURNING token`, micros(l.Until), l.Holder)
		ids = append(ids, tokens...)
		return err
	})
	return ids, err
}

// Rescue puts back the running jobs whose holders have gone silent, and counts them.
func (s *Store) Rescue(ctx context.Context, l Lease, setback string) (n int64, err error) {
	const orphans = ` WHERE state = 'running' AND ` + lapsed
	if found, err := fetch(ctx, s, scanValue[int64], `SELECT seq FROM jobs INDEXED BY jobs_held`+orphans+` LIMIT 1`, l.lapsedArgs()...); len(found) == 0 {
		return 0, err
	}
	err = s.write(func(tx *txn) (err error) {
		n, err = tx.exec(`UPDATE jobs INDEXED BY jobs_held SET state = 'waiting', holder = '', repeats = repeats + 1, setback = ?4`+orphans, l.lapsedArgs(setback)...)
		return err
	})
	return n, err
}

// TakeLease gives holder the lease of a name until a time, unless another has it now.
// To give one up, take it until now.
func (s *Store) TakeLease(name, holder string, now, until time.Time) (taken bool, err error) {
	err = s.write(func(tx *txn) error {
		// One that ends later than it could have been asked for is from before the clock was set back.
		n, err := tx.exec(`INSERT INTO leases VALUES (?1, ?2, ?4) ON CONFLICT (name) DO UPDATE SET holder = ?2, until = ?4
			WHERE leases.holder = ?2 OR leases.until <= ?3 OR leases.until > ?5`, name, holder, micros(now), micros(until), micros(until.Add(MaxSkew)))
		taken = n > 0
		return err
	})
	return taken && err == nil, err
}
