// Writes a CPU profile with labels and inlined calls to "cpu", and a heap profile to "heap".
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

func mix(x uint64) uint64 { return (x ^ x>>7) * 0x9e3779b97f4a7c15 }

//go:noinline
func work(depth int, x uint64) uint64 {
	for i := 0; i < 30000000; i++ {
		x = mix(x)
	}
	kept = append(kept, make([]byte, 4096))
	if depth > 0 {
		return work(depth-1, x)
	}
	return x
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	pprof.StartCPUProfile(create("cpu"))
	pprof.Do(context.Background(), pprof.Labels("tenant", "north"), func(context.Context) { work(4, 1) })
	pprof.StopCPUProfile()
	runtime.GC()
	pprof.WriteHeapProfile(create("heap"))
}
