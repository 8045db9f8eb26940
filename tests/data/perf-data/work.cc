// The shared library of the recorded program. It is stripped, so only `.dynsym` names it.
namespace work {
void step() { asm volatile(""); }

void spin(long rounds) {
    for (volatile long i = 0; i < rounds; i = i + 1) {}
}
}
