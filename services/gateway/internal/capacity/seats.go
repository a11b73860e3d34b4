package capacity

import "sync"

// Seats counts what each user has open. Its zero value is ready to use.
type Seats struct {
	mu     sync.Mutex
	byUser map[string]int
}

// Take gives user a seat, unless they have limit already.
func (s *Seats) Take(user string, limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byUser[user] >= limit {
		return false
	}
	if s.byUser == nil {
		s.byUser = map[string]int{}
	}
	s.byUser[user]++
	return true
}

// Return takes a seat back.
func (s *Seats) Return(user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	add(s.byUser, user, -1)
}
