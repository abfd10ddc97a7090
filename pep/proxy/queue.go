package proxy

import "sync"

// maxQueued is how many messages may wait before their sender is no longer read.
const maxQueued = 256

// A queue lets messages be decided at the same time, yet go on in the
// order that they were sent. Only one goroutine may add to it.
type queue struct {
	slots chan struct{}
	mu    sync.Mutex
	last  chan struct{} // closed when all that was added has been done
}

func newQueue() *queue {
	q := &queue{slots: make(chan struct{}, maxQueued), last: make(chan struct{})}
	close(q.last)
	return q
}

// add starts prepare at once, and runs what it returns when its turn comes.
func (q *queue) add(prepare func() (finish func())) {
	q.slots <- struct{}{}
	done := make(chan struct{})
	q.mu.Lock()
	turn := q.last
	q.last = done
	q.mu.Unlock()
	go func() {
		finish := prepare()
		<-turn
		finish()
		close(done)
		<-q.slots
	}()
}

// then runs finish after all that was added before.
func (q *queue) then(finish func()) {
	if isClosed(q.drained()) {
		finish()
	} else {
		q.add(func() func() { return finish })
	}
}

// drained is closed when all that has been added so far is done.
func (q *queue) drained() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.last
}

// A pool does work in no order. Only one goroutine may add to it.
type pool struct {
	slots chan struct{}
	group sync.WaitGroup
}

func newPool() *pool { return &pool{slots: make(chan struct{}, maxQueued)} }

func (p *pool) add(work func()) {
	p.slots <- struct{}{}
	p.group.Go(func() {
		work()
		<-p.slots
	})
}
