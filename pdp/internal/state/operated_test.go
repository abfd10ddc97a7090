package state

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestRemovingASwitchRestoresTheOneBefore(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		timed := &pb.Switch{Tool: "send", Enabled: true, Until: timestamppb.New(f.now().Add(time.Hour))}
		f.do(func(a Action) error { return errors.Join(a.Switch(&pb.Switch{Tool: "send"}), a.Switch(timed)) })
		for _, want := range []error{nil, ErrNoSwitch} {
			if err := act(t, f.Store, func(a Action) error { return a.RemoveSwitch(timed) }); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		if s := f.Switches().Find(Subject{Tool: "send"}, nil, f.now()); s == nil || s.Enabled {
			t.Errorf("the switch that counts is %v", s)
		}
	})
}

func TestARevisionKeepsItsLastNoteOfEachAction(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.must(f.Keep(t.Context(), Head{Source: "s", Revision: "r", Digest: "d", Files: func() []byte { return []byte("{}") }}))
		for i, action := range []string{"publish", "rollback", "rollback"} {
			f.pass(time.Second)
			f.do(func(a Action) error {
				return a.NoteRevision("s", "r", &pb.RevisionNote{Action: action, Comment: fmt.Sprint(i)})
			})
		}
		revisions, err := f.Revisions(t.Context(), "s", "")
		f.must(errors.Join(err, f.AddNotes(t.Context(), revisions)))
		var got string
		for _, note := range revisions[0].Notes {
			got += note.Action + note.Comment
		}
		if got != "publish0rollback2" {
			t.Errorf("got %s", got)
		}
	})
}
