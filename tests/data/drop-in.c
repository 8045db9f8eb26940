/* A program with plain names, whose profile every folding tool spells alike. */

static volatile unsigned long sink;

static void inner(unsigned long rounds) {
    while (rounds--) sink += rounds;
}

static void outer(void) {
    inner(60000000);
    for (unsigned long round = 0; round < 30000000; round++) sink ^= round;
}

int main(void) {
    outer();
    inner(20000000);
    return 0;
}
