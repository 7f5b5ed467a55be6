package store

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"time"
)

// ErrNoFile means that a file never was, is another's, or has gone.
var ErrNoFile = errors.New("no such file")

// A File is a client's upload, or a result of its batch.
type File struct {
	ID, Owner            string
	Purpose, Name        string
	Bytes                int64
	CreatedAt, ExpiresAt time.Time
}

const (
	chunkBytes = 1 << 20
	// abandonedAfter is how long a file that is not whole is kept after its last chunk.
	abandonedAfter = time.Hour
)

// A FileWriter stores a file a chunk at a time. Nobody sees the file until
// [Store.AddFile] or [Store.CloseClientBatch] has taken the writer.
type FileWriter struct {
	File
	store   *Store
	pending []byte
}

// NewFile begins a file. Its ids must sort by time.
func (s *Store) NewFile(id, owner string) *FileWriter {
	return &FileWriter{File: File{ID: id, Owner: owner}, store: s}
}

func (w *FileWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if len(w.pending) == chunkBytes {
			if err := w.store.write(w.putChunk); err != nil {
				return n, err
			}
			w.pending = w.pending[:0]
		}
		part := p[n:min(len(p), n+chunkBytes-len(w.pending))]
		w.pending, w.Bytes, n = append(w.pending, part...), w.Bytes+int64(len(part)), n+len(part)
	}
	return n, nil
}

func (w *FileWriter) putChunk(tx *txn) error {
	now, start := time.Now(), w.Bytes-int64(len(w.pending))
	query, args := `UPDATE files SET expires_at = ?1 WHERE id = ?2 AND expires_at <> 0`, []any{micros(now.Add(abandonedAfter)), w.ID}
	if start == 0 {
		query, args = `INSERT INTO files (expires_at, id, owner, created_at) VALUES (?, ?, ?, ?)`, append(args, w.Owner, micros(now))
	}
	n, err := tx.exec(query, args...)
	if err == nil && n == 0 {
		return errors.New("the file took too long to write, and has been removed")
	}
	if err == nil {
		_, err = tx.exec(`INSERT INTO file_chunks VALUES (?, ?, coalesce(?, x''))`, w.ID, start, w.pending)
	}
	return err
}

func (w *FileWriter) finish(tx *txn) error {
	err := w.putChunk(tx)
	if err == nil {
		_, err = tx.exec(`UPDATE files SET purpose = ?, name = ?, bytes = ?, created_at = ?, expires_at = ? WHERE id = ?`,
			w.Purpose, w.Name, w.Bytes, micros(w.CreatedAt), micros(w.ExpiresAt), w.ID)
	}
	return err
}

// Discard frees the room of a file that was not finished, and does nothing to one that was.
func (w *FileWriter) Discard(ctx context.Context) {
	if w.Bytes > chunkBytes {
		// If this fails, the file goes as one that a crash has left.
		_ = w.store.inSteps(context.WithoutCancel(ctx), stateLock, w.store.fileExpiry(`id = ? AND purpose = ''`, w.ID).step)
	}
}

// AddFile stores for good what w was given, under its purpose, name and times.
func (s *Store) AddFile(w *FileWriter) error { return s.writeDurably(w.finish) }

const selectFiles = `SELECT id, owner, purpose, name, bytes, created_at, expires_at FROM files WHERE owner = ?1 AND purpose <> '' AND expires_at > ?2 `

func scanFile(rows *sql.Rows) (*File, error) {
	f := new(File)
	return f, rows.Scan(&f.ID, &f.Owner, &f.Purpose, &f.Name, &f.Bytes, timeInto(&f.CreatedAt), timeInto(&f.ExpiresAt))
}

// File returns one of an owner's files, or [ErrNoFile].
func (s *Store) File(ctx context.Context, owner, id string, now time.Time) (*File, error) {
	files, err := fetch(ctx, s, scanFile, selectFiles+`AND id = ?3`, owner, micros(now), id)
	return one(files, err, ErrNoFile)
}

// A Page is a stretch of a list, which has the newest first unless it says otherwise.
type Page struct {
	After       string // an id, whose item need not exist any more
	Limit       int
	OldestFirst bool
}

// Files returns an owner's files: with a purpose, only those that have it.
func (s *Store) Files(ctx context.Context, owner, purpose string, p Page, now time.Time) ([]*File, error) {
	order := `AND (?4 = '' OR id < ?4) ORDER BY id DESC`
	if p.OldestFirst {
		order = `AND id > ?4 ORDER BY id`
	}
	return fetch(ctx, s, scanFile, selectFiles+`AND ?3 IN ('', purpose) `+order+` LIMIT ?5`, owner, micros(now), purpose, p.After, p.Limit)
}

// DeleteFile hides a file for good. Its content goes at once, or when no batch needs it any more.
func (s *Store) DeleteFile(ctx context.Context, id string) error {
	err := s.writeDurably(executing(`UPDATE files SET expires_at = 0 WHERE id = ?`, id))
	if err == nil {
		_ = s.inSteps(ctx, stateLock, s.fileExpiry(`id = ?`, id).step) // or else Maintain does
	}
	return err
}

func (s *Store) oldFiles(now time.Time, keep time.Duration) []expiry {
	all := []expiry{s.fileExpiry(`expires_at <= ?`, micros(now))}
	if keep > 0 { // it may have been lowered
		all = append(all, s.fileExpiry(`purpose <> '' AND created_at < ?`, micros(now.Add(-keep))))
	}
	return all
}

// fileExpiry passes over those that a batch has yet to read.
func (s *Store) fileExpiry(condition string, arg any) expiry {
	const step = 4
	condition += ` AND id NOT IN (SELECT input_file FROM ` + openClientBatches + ` AND sealed_at = 0)`
	return expiry{"files", condition, arg, func(tx *txn) (bool, error) {
		ids, err := gather(tx, scanValue[string], `UPDATE files SET expires_at = 0 WHERE id = (SELECT id FROM files WHERE `+condition+` LIMIT 1) RETURNING id`, arg)
		if len(ids) == 0 || err != nil {
			return false, err
		}
		s.erased.Store(true)
		n, err := tx.exec(`DELETE FROM file_chunks WHERE rowid IN (SELECT rowid FROM file_chunks WHERE file = ? LIMIT ?)`, ids[0], step)
		if n < step && err == nil {
			_, err = tx.exec(`DELETE FROM files WHERE id = ?`, ids[0])
		}
		return true, err
	}}
}

// A FileReader reads a file a chunk at a time, and holds no connection in between.
type FileReader struct {
	next   func() (chunk []byte, last bool, err error)
	unread []byte
	last   bool
	// Err is why it failed, for a caller that reads through a parser. If the file was removed, it is [ErrNoFile].
	Err error
}

// ReadFile returns the content of a file, even of one that is hidden.
func (s *Store) ReadFile(ctx context.Context, id string) *FileReader {
	var start int64
	return &FileReader{next: func() (chunk []byte, last bool, err error) {
		var size int64
		chunks, err := fetch(ctx, s, func(rows *sql.Rows) (data []byte, err error) { return data, rows.Scan(&data, &size) },
			`SELECT data, bytes FROM file_chunks JOIN files ON id = file WHERE file = ? AND start = ?`, id, start)
		chunk, err = one(chunks, err, ErrNoFile)
		start += int64(len(chunk))
		return chunk, start >= size, err
	}}
}

func (r *FileReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.Err == nil {
		if r.last {
			return 0, io.EOF
		}
		r.unread, r.last, r.Err = r.next()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.Err
}
