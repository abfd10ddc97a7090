package compiler

import (
	"strconv"
	"strings"
	"testing"
)

func TestAMemoStopsWhenItIsFull(t *testing.T) {
	builds := 0
	lengths := newMemo(func(text string) int {
		builds++
		return len(text)
	})
	if got := lengths.get(strings.Repeat("x", maxMemoText+1)); got != 0 {
		t.Errorf("a long text gave %d", got)
	}
	for range 2 {
		for i := range 2 * maxMemos {
			text := strconv.Itoa(i)
			if got := lengths.get(text); i < maxMemos && got != len(text) || i >= maxMemos && got != 0 {
				t.Fatalf("%q gave %d", text, got)
			}
		}
	}
	if builds != maxMemos {
		t.Errorf("it built %d times, want %d", builds, maxMemos)
	}
}
