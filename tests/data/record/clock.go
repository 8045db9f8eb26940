// Reads the clock, for which Go moves to another stack, from a function that is inlined.
package main

import "time"

func isLate(deadline time.Time) bool {
	return time.Now().After(deadline)
}

//go:noinline
func watch(length time.Duration) {
	deadline := time.Now().Add(length)
	for !isLate(deadline) {
	}
}

func main() {
	watch(time.Second)
}
