package state

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// A Key stands for any texts, in a fixed size.
type Key [sha256.Size]byte

// NewKey returns the key of some texts.
func NewKey(texts ...string) Key {
	data := make([]byte, 0, 256)
	for _, text := range texts {
		data = strconv.AppendInt(data, int64(len(text)), 10)
		data = append(data, ':')
		data = append(data, text...)
	}
	return sha256.Sum256(data)
}

// MarshalText writes it in base64.
func (key Key) MarshalText() ([]byte, error) {
	return base64.RawStdEncoding.AppendEncode(nil, key[:]), nil
}

// UnmarshalText reads that.
func (key *Key) UnmarshalText(text []byte) error {
	data, err := base64.RawStdEncoding.AppendDecode(nil, text)
	copy(key[:], data)
	return err
}

// Scan reads it from a column.
func (key *Key) Scan(column any) error {
	data, _ := column.([]byte)
	copy(key[:], data)
	return nil
}

func (key Key) lock() int64 { return int64(binary.BigEndian.Uint64(key[:])) }

// A statement collects the arguments of a query whose text is built.
type statement struct{ args []any }

// add returns the placeholders of some values, with commas between them.
func (s *statement) add(values ...any) string {
	marks := make([]string, len(values))
	for i, value := range values {
		s.args = append(s.args, value)
		marks[i] = "$" + strconv.Itoa(len(s.args))
	}
	return strings.Join(marks, ", ")
}

// insert adds rows, several in each statement. Ending follows the values.
func (c *change) insert(table string, rows [][]any, ending string) error {
	for some := range slices.Chunk(rows, 32) {
		var s statement
		values := make([]string, len(some))
		for i, row := range some {
			values[i] = "(" + s.add(row...) + ")"
		}
		if err := c.exec("INSERT INTO "+table+" VALUES "+strings.Join(values, ", ")+" "+ending, s.args...); err != nil {
			return err
		}
	}
	return nil
}
