package compiler

import "time"

// ticksPerCheck is how many steps pass between looks at the time.
const ticksPerCheck = 64

// A clock enforces a time budget. It starts at its first check, so that a
// short run never reads the time.
type clock struct {
	budget   time.Duration
	deadline time.Time
	ticks    uint
}

func (c *clock) tick() {
	c.ticks++
	if c.ticks%ticksPerCheck == 0 {
		c.check()
	}
}

// charge comes before a step that reads so many bytes. A few long ones can use
// up the budget between two ticks.
func (c *clock) charge(bytes int) {
	if bytes > maxNativeText {
		c.check()
	}
}

func (c *clock) check() {
	if c.expired() {
		panic(stop{ErrBudget})
	}
}

func (c *clock) expired() bool {
	if c.deadline.IsZero() {
		c.start()
		return false
	}
	return time.Until(c.deadline) < 0
}

// start does nothing if the clock runs already.
func (c *clock) start() {
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(c.budget)
	}
}

// Cancelled lets OPA's long-running built-ins watch the budget.
func (c *clock) Cancelled() bool {
	c.ticks++
	return c.ticks%ticksPerCheck == 0 && c.expired()
}

// Cancel ends the budget now.
func (c *clock) Cancel() { c.deadline = time.Now() }
