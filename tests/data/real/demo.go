// Writes each kind of profile of a program that spins, keeps three blocks and parks two goroutines.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var blocks [3][]byte

//go:noinline
func spin() {
	for turn := 0; turn < 500_000_000; turn++ {
	}
}

//go:noinline
func keep(place int) { blocks[place] = make([]byte, 4096) }

func park() { select {} }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	for place := range blocks {
		keep(place)
	}
	runtime.MemProfileRate = 0
	runtime.GC()
	runtime.MemProfileRate = 1
	check(pprof.Lookup("heap").WriteTo(create("go-heap.txt"), 1))
	go park()
	go park()
	time.Sleep(10 * time.Millisecond)
	check(pprof.Lookup("goroutine").WriteTo(create("goroutines.txt"), 2))
	check(pprof.Lookup("goroutine").WriteTo(create("goroutines.pb.gz"), 0))
	check(pprof.StartCPUProfile(create("go-cpu.pb.gz")))
	spin()
	pprof.StopCPUProfile()
}
