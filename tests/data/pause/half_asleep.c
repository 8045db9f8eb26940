/* Spends half of its time asleep, until it is ended or five minutes have passed. */
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

/* Waiting by the clock keeps the halves equal on a busy machine. */
static void work(void) {
    double end = now() + 0.01;
    while (now() < end) {}
}

int main(void) {
    alarm(300);
    for (;;) {
        work(); /* the working line */
        usleep(10000); /* the sleeping line */
    }
}
