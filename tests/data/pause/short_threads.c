/* Always has one thread that lives for 20 ms. With an argument, the main thread leaves first. */
#include <pthread.h>
#include <unistd.h>

static void *short_job(void *unused) {
    usleep(20000);
    return unused;
}

static void *start_jobs(void *unused) {
    for (int job = 0; job < 10000; job++) {
        pthread_t thread;
        pthread_create(&thread, NULL, short_job, NULL);
        pthread_join(thread, NULL);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t starter;
    pthread_create(&starter, NULL, start_jobs, argv);
    if (argc > 1) {
        pthread_exit(NULL);
    }
    return pthread_join(starter, NULL);
}
