package audit

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
)

// A spool is a folder for the batches that found the log locked. It needs no lock: each
// batch is a file, named ID.SIZE.batch, which any process may later move to the log.
type spool string

const (
	maxSpoolBytes = 64 << 20
	// blockSize is the least room that a file takes.
	blockSize   = 4 << 10
	batchSuffix = ".batch"
)

// A spooled part is that of a batch, in a file.
type spooled struct {
	Numbers [][3]int64
	Texts   [][21]string
	Schemas map[string]string
}

func (b *batch) encode() ([]byte, error) {
	var parts [classes]spooled
	for of, part := range b {
		parts[of].Schemas = part.schemas
		for _, w := range part.rows {
			parts[of].Numbers, parts[of].Texts = append(parts[of].Numbers, w.numbers), append(parts[of].Texts, w.texts)
		}
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(parts) // JSON would change a text that is not UTF-8
	return out.Bytes(), err
}

// size is about that of the encoding.
func (b *batch) size() (size int) {
	const overhead = 64
	for _, part := range b {
		for _, w := range part.rows {
			size += overhead
			for _, text := range w.texts {
				size += len(text)
			}
		}
		for schema := range part.schemas {
			size += overhead + len(schema)
		}
	}
	return size
}

func decodeBatch(content []byte) (b batch, err error) {
	var parts [classes]spooled
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&parts)
	for of, part := range parts {
		b[of].schemas = part.Schemas
		for i := range min(len(part.Numbers), len(part.Texts)) {
			b[of].rows = append(b[of].rows, row{part.Numbers[i], part.Texts[i]})
		}
	}
	return b, err
}

func (s spool) path(name string) string { return filepath.Join(string(s), name) }

// list returns the names of the batches, oldest first, and the room that they take.
func (s spool) list() (names []string, size int, _ error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, os.ErrNotExist) {
		return nil, 0, nil
	}
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), batchSuffix); ok {
			own, _ := strconv.Atoi(strings.TrimPrefix(filepath.Ext(stem), ".")) // at worst it counts as one block
			names, size = append(names, entry.Name()), size+max(own, blockSize)
		}
	}
	return names, size, err
}

// add returns once a batch is on the disk.
func (s spool) add(b batch) error {
	_, size, err := s.list()
	if err != nil {
		return err
	}
	if size+b.size() > maxSpoolBytes { // before the encoding, since this is tried again and again
		return fmt.Errorf("the spool is full, at %d MiB", maxSpoolBytes>>20)
	}
	content, err := b.encode()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(s), "new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // unless it has been renamed
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	defer s.sync()
	return os.Rename(file.Name(), s.path(fmt.Sprint(wire.NewID(time.Now()), ".", len(content), batchSuffix)))
}

// sync makes the names last, on the systems that need it and can.
func (s spool) sync() {
	if folder, err := os.Open(string(s)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// Unspool moves all that waits in the spool of a folder to its log.
func Unspool(ctx context.Context, folder string) error {
	if names, _, err := spoolIn(folder).list(); len(names) == 0 {
		return err
	}
	l, err := Open(folder, slog.Default())
	if err != nil {
		return err
	}
	return errors.Join(l.Flush(ctx), l.Close())
}

func spoolIn(folder string) spool { return spool(filepath.Join(folder, "spool")) }

// unspool moves the spool's batches to the log, each once.
func (l *Log) unspool(ctx context.Context) error {
	if names, _, err := l.spool.list(); len(names) == 0 {
		return err
	}
	for more := true; more; {
		var moved []string
		err := l.db.Write(database.Briefly(ctx), true, nil, func(ctx context.Context, tx database.Conn) (err error) {
			moved, more, err = l.moveSome(ctx, tx)
			return err
		})
		for i := 0; i < len(moved) && err == nil; i++ {
			if err = os.Remove(l.spool.path(moved[i])); errors.Is(err, os.ErrNotExist) { // another process was first
				err = nil
			}
		}
		l.spool.sync()
		if err != nil {
			return err
		}
	}
	return nil
}

// moveSome returns the batches that are in the log after the commit. The table unspooled has
// their names until their files are gone, since a process may end between the two.
func (l *Log) moveSome(ctx context.Context, tx database.Conn) (moved []string, more bool, err error) {
	names, _, errNames := l.spool.list()
	done, errDone := database.Collect(ctx, tx, database.Column[string], "SELECT name FROM unspooled ORDER BY name")
	if err := errors.Join(errNames, errDone); err != nil {
		return nil, false, err
	}
	var all batch
	for _, name := range names {
		if _, isDone := slices.BinarySearch(done, name); !isDone {
			if all.length() >= batchSize {
				more = true
				continue
			}
			if err := l.readInto(&all, name); err != nil {
				return nil, false, err
			}
		}
		moved = append(moved, name)
	}
	if err := tx.Exec(ctx, "DELETE FROM unspooled"); err != nil {
		return nil, false, err
	}
	for _, name := range moved {
		if err := tx.Exec(ctx, "INSERT INTO unspooled VALUES ($1)", name); err != nil {
			return nil, false, err
		}
	}
	_, err = new(writer).add(ctx, tx, all)
	return moved, more, err
}

// readInto sets a damaged file aside, so that it does not hold up the others.
func (l *Log) readInto(all *batch, name string) error {
	path := l.spool.path(name)
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	b, err := decodeBatch(content)
	if err != nil {
		aside := path + ".damaged"
		l.log.Error("spooled records cannot be read", "file", aside, "cause", err)
		return os.Rename(path, aside)
	}
	for of, part := range b {
		if all[of].schemas == nil {
			all[of].schemas = map[string]string{}
		}
		all[of].rows = append(all[of].rows, part.rows...)
		maps.Copy(all[of].schemas, part.schemas)
	}
	return nil
}
