// A program whose one function is all inlined code. Most of it is private, and so has no mangled names.
#define INLINED __attribute__((always_inline))

namespace shop {
namespace {
volatile long total;
INLINED inline void count(long amount) { total = amount; }
}

template <class Amount> struct Cart {
    INLINED void add(Amount amount) { count(amount); }
};

void checkout(long amount) {
    auto pay = [=]() INLINED { Cart<long>().add(amount); };
    pay();
}
}
