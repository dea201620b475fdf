package link

import (
	"fmt"
	"time"
)

// A Budget allows so many requests over any stretch of time of a given length.
type Budget struct {
	Requests int           `json:"requests"`
	Per      time.Duration `json:"per"`
}

func (b Budget) String() string {
	switch b.Per {
	case time.Second:
		return fmt.Sprintf("%d a second", b.Requests)
	case time.Minute:
		return fmt.Sprintf("%d a minute", b.Requests)
	case time.Hour:
		return fmt.Sprintf("%d an hour", b.Requests)
	case 24 * time.Hour:
		return fmt.Sprintf("%d a day", b.Requests)
	}
	return fmt.Sprintf("%d in %v", b.Requests, b.Per)
}

// LongestWait caps every wait that a host states, so that no answer shuts it out for good.
const LongestWait = 7 * 24 * time.Hour
