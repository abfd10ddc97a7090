package audit

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ErrCursor means that a listing cannot go on from a cursor.
var ErrCursor = errors.New("the cursor cannot be used")

// A place is how far a listing has come. Its text is what the API calls a cursor.
type place struct {
	// The start of each of the chains is its last record that is done with. Any other is yet to be read.
	chains []chain
	// These are of the last record that was sent, by which one log is told from another.
	sequence int64
	hash     uint64
}

func shortHash(hash []byte) uint64 {
	var short [8]byte
	copy(short[:], hash)
	return binary.BigEndian.Uint64(short[:])
}

// placeFormat starts the text, which then has a letter first and is not taken for a flag.
const placeFormat = 1

// String ends in a checksum: a cursor that had lost a chain would repeat that chain's records.
func (p *place) String() string {
	data := binary.AppendUvarint([]byte{placeFormat}, p.hash)
	add := func(sequence int64) {
		data = binary.AppendUvarint(data, uint64(sequence/span))
		data = binary.AppendUvarint(data, uint64(sequence%span))
	}
	add(p.sequence)
	for _, c := range p.chains {
		add(c.start)
	}
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return base64.RawURLEncoding.EncodeToString(data)
}

func parsePlace(text string) (p place, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	if err != nil || end < 1 || data[0] != placeFormat || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return p, false
	}
	var numbers []uint64
	for rest := data[1:end]; len(rest) > 0; {
		number, size := binary.Uvarint(rest)
		if size <= 0 {
			return p, false
		}
		numbers, rest = append(numbers, number), rest[size:]
	}
	if len(numbers) < 3 || len(numbers)%2 == 0 {
		return p, false
	}
	sequence := func(pair []uint64) int64 { return int64(pair[0]*span + pair[1]) }
	p.hash, p.sequence = numbers[0], sequence(numbers[1:])
	for pair := range slices.Chunk(numbers[3:], 2) {
		p.chains = append(p.chains, chain{start: sequence(pair), head: sequence(pair)})
	}
	return p, p.sequence > 0
}

func numberedAs(all []chain, sequence int64) int {
	return slices.IndexFunc(all, func(c chain) bool { return c.number() == sequence/span })
}

// narrow moves the starts of a log's chains up to the place. It returns how many records after it retention has removed.
func (p *place) narrow(all []chain) (removed int64) {
	for i, c := range all {
		done := c.number() * span
		if at := numberedAs(p.chains, c.head); at >= 0 {
			done = p.chains[at].start
		}
		removed += max(0, c.start-done)
		all[i].start = max(c.start, done)
	}
	return removed
}

// startOf returns the zero place for a request with no cursor.
func (l *Log) startOf(ctx context.Context, request *pb.ListAuditRequest) (place, error) {
	text := strings.TrimSpace(request.GetCursor())
	if text == "" {
		return place{}, nil
	}
	p, ok := parsePlace(text)
	switch {
	case !ok:
		return p, fmt.Errorf("%w: it is not the whole of one that a listing has given", ErrCursor)
	case request.GetLast() > 0:
		return p, fmt.Errorf("%w: with only the last records, some after it would be lost", ErrCursor)
	}
	holds, err := l.holds(ctx, p)
	if err == nil && !holds {
		err = fmt.Errorf("%w: it is from another log, or this one has lost its end", ErrCursor)
	}
	return p, err
}

// holds reports whether a place can be in this log. Once retention is past its record, only the chains' lengths can tell.
func (l *Log) holds(ctx context.Context, p place) (bool, error) {
	var hash []byte
	errRecord := l.db.Reader.QueryRow(ctx, "SELECT hash FROM audit WHERE sequence = $1", p.sequence).Scan(&hash)
	if errRecord != nil && !errors.Is(errRecord, sql.ErrNoRows) {
		return false, errRecord
	}
	all, err := chains(ctx, l.db.Reader)
	if err != nil {
		return false, err
	}
	for _, done := range p.chains {
		if at := numberedAs(all, done.start); at < 0 || all[at].head < done.start {
			return false, nil
		}
	}
	switch at := numberedAs(all, p.sequence); {
	case at < 0:
		return false, nil
	case errRecord == nil:
		return shortHash(hash) == p.hash, nil
	case p.sequence == all[at].start:
		return shortHash(all[at].startHash) == p.hash, nil
	default:
		return p.sequence < all[at].start, nil
	}
}
