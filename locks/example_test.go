package locks_test

import (
	"fmt"
	"time"

	"stateguard/locks"
)

func ExampleJudge() {
	now := time.Now()
	lock := locks.Lock{User: "ci", Host: "build-7", PID: 4242, Stored: now.Add(-30 * time.Hour)}

	for _, policy := range []locks.Policy{{}, {StaleAfter: 24 * time.Hour}} {
		judgement := locks.Judge(lock, locks.Evidence{Now: now}, policy)
		fmt.Printf("%s: %s\n", judgement.Verdict, judgement.Reason)
	}
	// Output:
	// unproven: it was taken on another machine, where its process cannot be checked; lock and state have been silent for 30h
	// dead: lock and state have been silent for 30h, which is past --stale-after 24h
}
