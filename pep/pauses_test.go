package pep

import (
	"testing"
	"time"
)

func TestPausesAreBounded(t *testing.T) {
	var p pauses
	now := time.Now()
	p.add(pauseKey{1}, round{number: 1}, now)
	for range maxPauses {
		p.add(pauseKey{2}, round{number: 2}, now)
	}
	if p.take(pauseKey{1}, now).number != 0 || p.take(pauseKey{2}, now).number != 2 || p.take(pauseKey{2}, now).number != 2 {
		t.Error("a full table must drop its oldest pause alone")
	}
	if p.take(pauseKey{2}, now.Add(pauseTime)).number != 0 || len(p.byKey)+p.byAge.Len() > 0 {
		t.Error("a pause has outlived its time")
	}
}
