/* Spends its time in `spin`, keeps three blocks and frees five. The argument scales the time. */
#include <stdlib.h>

static void *volatile block;

static void spin(long turns) {
    for (volatile long turn = 0; turn < turns; turn++) {
    }
}

static void keep(void) { block = malloc(1000); }

static void drop(void) {
    block = malloc(300);
    free(block);
}

int main(int count, char **arguments) {
    spin(count > 1 ? atol(arguments[1]) : 1000);
    for (int turn = 0; turn < 3; turn++) keep();
    for (int turn = 0; turn < 5; turn++) drop();
}
