// Writes profiles of known work in each of their forms, as PROFILE.DEBUG, and then panics.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

func park(never chan int) { <-never }

//go:noinline
func hoard() {
	for i := 0; i < 2000; i++ {
		kept = append(kept, make([]byte, 16<<10))
	}
}

func contend(lock *sync.Mutex, done *sync.WaitGroup) {
	for i := 0; i < 50; i++ {
		lock.Lock()
		time.Sleep(100 * time.Microsecond)
		lock.Unlock()
		time.Sleep(time.Microsecond)
	}
	done.Done()
}

func save(profile string, form int) {
	file, err := os.Create(fmt.Sprint(profile, ".", form))
	if err == nil {
		err = pprof.Lookup(profile).WriteTo(file, form)
	}
	if err != nil {
		panic(err)
	}
}

func main() {
	runtime.SetMutexProfileFraction(1)
	for i := 0; i < 25; i++ {
		go park(make(chan int))
	}
	var lock sync.Mutex
	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(1)
		go contend(&lock, &done)
	}
	done.Wait()
	hoard()
	runtime.GC()
	runtime.GC()
	for _, profile := range []string{"heap", "mutex", "goroutine"} {
		save(profile, 0)
		save(profile, 1)
	}
	save("goroutine", 2)
	debug.SetTraceback("all")
	panic("on purpose")
}
