/* Works two calls deep, until it is ended or its time is up. */
#include <time.h>

#ifndef SECONDS
#define SECONDS 300
#endif

static void inner(void) {
    for (volatile int turn = 0; turn < 100000; turn++) {}
}

static void outer(void) {
    inner();
}

int main(void) {
    for (time_t end = time(NULL) + SECONDS; time(NULL) <= end;) {
        outer();
    }
}
