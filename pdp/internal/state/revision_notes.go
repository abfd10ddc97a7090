package state

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// NoteRevision keeps a note in place of any with the same action, for as long as its revision is kept.
func (a Action) NoteRevision(source, revision string, note *pb.RevisionNote) error {
	return cmp.Or(
		a.c.exec(`DELETE FROM revision_notes WHERE source = $1 AND revision = $2 AND action = $3
			OR NOT EXISTS (SELECT 1 FROM revisions r WHERE r.source = revision_notes.source AND r.id = revision_notes.revision)`, source, revision, note.Action),
		a.c.exec("INSERT INTO revision_notes VALUES ($1, $2, $3, $4, $5, $6)", source, revision, note.Action, note.Operator, note.Comment, a.c.now.UnixNano()))
}

// AddNotes gives revisions their notes.
func (s *Store) AddNotes(ctx context.Context, revisions []*pb.Revision) error {
	for row, err := range s.db.Reader.Rows(ctx, "SELECT * FROM revision_notes ORDER BY time") {
		if err == nil {
			err = addNote(row, revisions)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addNote(row database.Row, revisions []*pb.Revision) error {
	var source, id string
	note, at := new(pb.RevisionNote), int64(0)
	err := row.Scan(&source, &id, &note.Action, &note.Operator, &note.Comment, &at)
	note.Time = timestamppb.New(time.Unix(0, at))
	if i := slices.IndexFunc(revisions, func(r *pb.Revision) bool { return r.Source == source && r.Id == id }); i >= 0 {
		revisions[i].Notes = append(revisions[i].Notes, note)
	}
	return err
}
