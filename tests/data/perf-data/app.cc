// The recorded program. It uses no system library, so its files are all that its stacks need.
namespace work {
void step();
void spin(long rounds);
}

template <unsigned long Size> struct Ring {
    void fill() const { work::spin(Size * 1000000); }
};

namespace {
void call_often() {
    for (int i = 0; i < 6000000; i++) work::step();
}
}

void rust_legacy() asm("_ZN4demo6Parser4feed17h0123456789abcdefE");
void rust_legacy() { work::spin(8000000); }

void rust_v0() asm("_RINvCs1234_4demo3sumAhj4_EB2_");
void rust_v0() { work::spin(8000000); }

// As the C library's start-up files have it: a function without a size, just before the linkage table.
asm(".pushsection .init, \"ax\"; .globl _init; .type _init, @function; _init: ret; .popsection");

void run(void (*job)()) {
    [job](int) { job(); }(0);
}

extern "C" void _start() {
    Ring<8>().fill();
    run(call_often);
    run(rust_legacy);
    rust_v0();
    asm volatile("syscall" : : "a"(231), "D"(0));
    asm volatile("inner_label: nop");
}
