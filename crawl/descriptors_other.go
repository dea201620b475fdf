//go:build !unix

package crawl

import "math"

func descriptorLimit() int { return math.MaxInt32 }
