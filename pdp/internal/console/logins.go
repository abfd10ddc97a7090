package console

import (
	"sync"
	"time"
)

type login struct {
	ID, Operator, Role, Credential string
	Ends                           time.Time
}

type logins struct{ sync.Map }

func (all *logins) find(id string) *login {
	if found, ok := all.Load(id); ok && time.Now().Before(found.(*login).Ends) {
		return found.(*login)
	}
	return nil
}
