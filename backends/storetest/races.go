package storetest

import (
	"fmt"
	"sync"
	"sync/atomic"

	"stateguard/backends"
)

// race returns how many of the writers won. The others must have been told that they lost.
func (s subject) race(racers int, write func(content []byte) error) (winners int32) {
	var won atomic.Int32
	var group sync.WaitGroup
	for i := range racers {
		group.Go(func() {
			if err := write(fmt.Append(nil, "racer ", i)); err == nil {
				won.Add(1)
			} else {
				s.failsWith(backends.ErrChanged, err, "a lost race")
			}
		})
	}
	group.Wait()
	return won.Load()
}

const raceRounds = 5

func racingCreates(s subject, racers int) {
	for round := range raceRounds {
		s.equal("winners", s.race(racers, func(content []byte) error {
			_, err := s.store.Create(s.Context(), fmt.Sprint("locks/", round), content, "")
			return err
		}), int32(1))
	}
	s.equal("objects", len(s.list("")), raceRounds)
}

func racingReplaces(s subject, racers int) {
	for round := range raceRounds {
		old := s.create(fmt.Sprint("state", round), "old")
		var winner atomic.Value
		s.equal("winners", s.race(racers, func(content []byte) error {
			_, err := s.store.Replace(s.Context(), old, content)
			if err == nil {
				winner.Store(string(content))
			}
			return err
		}), int32(1))
		s.holds(old.Key, fmt.Sprint(winner.Load()))
	}
	s.equal("objects", len(s.list("")), raceRounds)
}
