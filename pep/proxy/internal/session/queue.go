package session

import "sync"

// maxQueued is how many messages may wait before their sender is no longer read.
const maxQueued = 256

// A queue lets messages be decided at the same time, yet go on in the order that
// they were sent.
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

// add starts prepare at once, and runs what it returns when its turn comes. If
// prepare calls yield before it returns, those behind it no longer wait for it.
func (q *queue) add(prepare func(yield func()) (finish func())) {
	q.slots <- struct{}{}
	done := make(chan struct{})
	q.mu.Lock()
	turn := q.last
	q.last = done
	q.mu.Unlock()
	var once sync.Once
	leave := func() {
		once.Do(func() {
			<-turn
			close(done)
			<-q.slots
		})
	}
	spawn(func() {
		finish := prepare(func() { go leave() })
		<-turn
		finish()
		leave()
	})
}

// then runs finish after all that was added before.
func (q *queue) then(finish func()) {
	select {
	case <-q.drained():
		finish()
	default:
		q.add(func(func()) func() { return finish })
	}
}

// drained is closed when all that has been added so far is done.
func (q *queue) drained() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.last
}

// A pool does work in no order.
type pool struct{ slots chan struct{} }

func newPool() *pool { return &pool{make(chan struct{}, maxQueued)} }

func (p *pool) add(work func()) {
	p.slots <- struct{}{}
	spawn(func() {
		work()
		<-p.slots
	})
}

// wait returns when the work that was added before is done. It is for one goroutine.
func (p *pool) wait() {
	for range maxQueued {
		p.slots <- struct{}{}
	}
	for range maxQueued {
		<-p.slots
	}
}

var (
	nextWork = make(chan func())
	waiters  = make(chan struct{}, 4)
)

// spawn is a go statement that reuses a goroutine if one is waiting, since growing a
// new stack costs more than a decision.
func spawn(work func()) {
	select {
	case nextWork <- work:
	default:
		go func() {
			for {
				work()
				select {
				case waiters <- struct{}{}:
					work = <-nextWork
					<-waiters
				default:
					return
				}
			}
		}()
	}
}
