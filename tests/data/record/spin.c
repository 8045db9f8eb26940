/* Works two calls deep, until it is ended or five minutes have passed. */
#include <unistd.h>

static void inner(void) {
    for (volatile int turn = 0; turn < 100000; turn++) {}
}

static void outer(void) {
    inner();
}

int main(void) {
    alarm(300);
    for (;;) {
        outer();
    }
}
