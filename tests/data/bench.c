/* Fixed work in four functions, for the cookbook's regression gate. PARSE and RENDER set the cost of two. */

#ifndef REQUESTS
#define REQUESTS 800
#endif
#ifndef PARSE
#define PARSE 100
#endif
#ifndef RENDER
#define RENDER 200
#endif

#define WORK(name, cost)                        \
    static unsigned name(unsigned value) {      \
        for (int i = 0; i < 100 * (cost); i++)  \
            value = value * value % 1000003 + 1; \
        return value;                           \
    }

WORK(parse, PARSE)
WORK(query, 100)
WORK(render, RENDER)
WORK(send, 100)

int main(void) {
    unsigned value = 2;
    for (int request = 0; request < REQUESTS; request++)
        value = send(render(query(parse(value))));
    return value == 0;
}
