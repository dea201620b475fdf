//go:build !unix

package web

import "math"

func descriptorLimit() int { return math.MaxInt32 }
