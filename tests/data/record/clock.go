// Reads the clock, for which Go moves to another stack, from a function that is inlined.
package main

import "time"

func isLate(deadline time.Time) bool {
	return time.Now().After(deadline)
}

//go:noinline
func watch(deadline time.Time) {
	for !isLate(deadline) {
	}
}

func main() {
	watch(time.Now().Add(time.Second))
}
