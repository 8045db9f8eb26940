// usage: habits HABIT MILLISECONDS
// Programs whose truth is known, and programs that would notice a careless profiler. Each keeps its habit up for so
// long, and fails with a message if it sees anything that it would not see alone.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void
#define EXPECT(truth) \
    if (!(truth)) exit(fprintf(stderr, "line %d: not %s (%s)\n", __LINE__, #truth, strerror(errno)) > 0)

static double deadline;
static char **words;
static volatile long sink;

static double time_of(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int goes_on(void) { return time_of(CLOCK_MONOTONIC) < deadline; }

// The same, but however busy the machine is, the process first gets enough CPU time to be sampled.
static int works_on(void) { return goes_on() || time_of(CLOCK_PROCESS_CPUTIME_ID) < 100; }

// Uses this many milliseconds of CPU, however busy the machine is.
STEP burn(double time) {
    for (time += time_of(CLOCK_THREAD_CPUTIME_ID); time_of(CLOCK_THREAD_CPUTIME_ID) < time;)
        for (int i = 0; i < 20000; i++) sink += i;
}

static void expect_success(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, WUNTRACED) == child && status == 0);
}

STEP compute(void) { burn(5), sink++; }
STEP nap(void) { usleep(10000), sink++; }

STEP nap_with_room(int len) {
    volatile char room[len];
    room[0] = 1;
    usleep(10000);
    sink += room[0];
}

static void *idle(void *unused) {
    pthread_setname_np(pthread_self(), "idler");
    pause();
    return unused;
}

// Prints the milliseconds that each step took.
static void mixed(void) {
    double took[3] = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (int step = 0; goes_on(); step = (step + 1) % 3) {
        took[step] -= time_of(CLOCK_MONOTONIC);
        step == 0 ? compute() : step == 1 ? nap() : nap_with_room(100 + sink % 2);
        took[step] += time_of(CLOCK_MONOTONIC);
    }
    printf("compute %.0f\nnap %.0f\nnap_with_room %.0f\n", took[0], took[1], took[2]);
}

static void spin(void) {
    while (works_on()) compute();
}

// Prints how much it got done.
static void race(void) {
    long rounds = 0;
    for (unsigned long hash = 1; works_on(); rounds++, sink = hash)
        for (int i = 0; i < 20000; i++) hash = (hash ^ i) * 0x9e3779b97f4a7c15;
    printf("%ld\n", rounds);
}

static void crowded_race(void) {
    pthread_t thread;
    for (int i = 0; i < 200; i++) pthread_create(&thread, NULL, idle, NULL);
    race();
}

STEP descend(int depth, void (*bottom)(void)) {
    volatile char room[1000];
    room[0] = 1;
    depth ? descend(depth - 1, bottom) : bottom();
    sink += room[0];
}

STEP first_bottom(void) { burn(atof(words[2]) / 2), sink += 1; }
STEP second_bottom(void) { burn(atof(words[2]) / 2), sink += 2; }
STEP first_way(void) { descend(300, first_bottom), sink += 1; }
STEP second_way(void) { descend(300, second_bottom), sink += 2; }

// Its two ways are equally deep, and deeper than a sample holds. Each ends in a function of its own.
static void deep(void) {
    first_way();
    second_way();
}

static void kernel(void) {
    static char bytes[1 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    while (works_on()) {
        EXPECT(read(zero, bytes, sizeof bytes) == sizeof bytes);
        EXPECT(getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
    }
}

// These two calls fail with EINTR after a stop. A child's exit, which is ignored, must not end them either.
static void polls(void) {
    int events = epoll_create1(0);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    for (int round = 0; goes_on(); round++) {
        if (round % 64 == 0 && fork() == 0) _exit(0);
        EXPECT(epoll_pwait2(events, &event, 1, &(struct timespec){0, 1000}, NULL) == 0);
        EXPECT(sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
        waitpid(-1, NULL, WNOHANG);
    }
}

// A blocking write moves all that it is given, and each byte once.
static void transfers(void) {
    enum { LEN = 1 << 21 };
    static unsigned char sent[LEN], got[LEN];
    for (int i = 0; i < LEN; i++) sent[i] = i % 251;
    int pipes[2], sockets[2];
    EXPECT(pipe(pipes) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    pid_t reader = fork();
    if (reader == 0) {
        close(pipes[1]);
        for (FILE *piped = fdopen(pipes[0], "r"); fread(got, 1, LEN, piped) == LEN;) {
            EXPECT(memcmp(got, sent, LEN) == 0);
            EXPECT(recv(sockets[0], got, LEN, MSG_WAITALL) == LEN && memcmp(got, sent, LEN) == 0);
        }
        exit(0);
    }
    close(pipes[0]), close(sockets[0]);
    struct iovec parts[] = {{sent, 1000}, {sent, 0}, {sent + 1000, LEN - 1000}};
    while (goes_on()) {
        EXPECT(write(pipes[1], sent, LEN) == LEN && send(sockets[1], sent, LEN, 0) == LEN);
        EXPECT(writev(pipes[1], parts, 3) == LEN);
        EXPECT(sendmsg(sockets[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == LEN);
    }
    close(pipes[1]);
    expect_success(reader);
}

static void count_signal(int signal) { sink += signal != 0; }

static void signals(void) {
    signal(SIGUSR1, count_signal);
    for (long sent = 1; goes_on(); sent++) EXPECT(raise(SIGUSR1) == 0 && sink == sent);
}

static void job_control(void) {
    pid_t child = fork();
    if (child == 0) exit((spin(), pause()));
    for (int status; goes_on();) {
        EXPECT(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
        usleep(300);
        EXPECT(waitpid(child, &status, WCONTINUED | WNOHANG) == 0);
        EXPECT(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
        usleep(700);
    }
    kill(child, SIGKILL);
}

static void *brief(void *unused) { return burn(0.3), unused; }
static void *execute(void *unused) { return burn(1), execl("/bin/true", "true", NULL), unused; }

static void brief_threads(void) {
    for (int i = 0; i < 1500; i++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, brief, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

// Short threads, and children that exit, vfork, exec from a second thread, or outlive their first thread.
static void churn(void) {
    for (int round = 0; goes_on(); round++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, brief, NULL) == 0 && pthread_join(thread, NULL) == 0);
        pid_t child = fork();
        if (child == 0 && round % 4 == 0) _exit((burn(1), 0));
        if (child == 0 && round % 4 == 1) _exit(system("exit 0"));
        if (child == 0) pthread_create(&thread, NULL, round % 4 == 2 ? execute : brief, NULL);
        while (child == 0) round % 4 == 2 ? burn(1) : pthread_exit(NULL);
        expect_success(child);
    }
}

// Runs the program that follows the time, again and again, with many arguments to make its exec long.
static void executes(void) {
    static char *arguments[20000];
    for (int i = 0; i < 19999; i++) arguments[i] = i == 0 ? words[3] : i == 1 ? "root" : "0";
    while (goes_on()) {
        pid_t child = fork();
        if (child == 0) _exit((burn(1), execv(words[3], arguments)));
        expect_success(child);
    }
}

STEP count_down(volatile long left) {
    while (left > 0) left--;
}

// Makes code at run time and lists it in its map, as a runtime does. It runs that code, and then a fork of it does.
static void compiles(void) {
    enum { LEN = 128 };
    char path[64], *code = mmap(NULL, LEN, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, LEN);
    __builtin___clear_cache(code, code + LEN);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    EXPECT(map && fprintf(map, "%p %x compiled_loop\n", code, LEN) > 0 && fclose(map) == 0);
    ((void (*)(long))code)(4000000 * atol(words[2]));
    pid_t child = fork();
    if (child != 0) return expect_success(child);
    pthread_setname_np(pthread_self(), "forked");
    ((void (*)(long))code)(4000000 * atol(words[2]));
}

static void root(void) { EXPECT(geteuid() == 0 && getenv("PATH")); }

int main(int count, char **all) {
#define HABIT(name) {#name, name}
    struct {
        const char *name;
        void (*keep)(void);
    } habits[] = {HABIT(mixed), HABIT(spin), HABIT(race), HABIT(crowded_race), HABIT(deep), HABIT(kernel), HABIT(polls),
                  HABIT(transfers), HABIT(signals), HABIT(job_control), HABIT(churn), HABIT(executes), HABIT(root),
                  HABIT(brief_threads), HABIT(compiles)};
    EXPECT(count >= 3);
    words = all;
    deadline = time_of(CLOCK_MONOTONIC) + atof(words[2]);
    for (unsigned i = 0; i < sizeof habits / sizeof *habits; i++)
        if (strcmp(words[1], habits[i].name) == 0) return habits[i].keep(), 0;
    return 2;
}
