// usage: refuse CALL[,CALL] USER COMMAND...
// Runs a command as the user with this id, in a sandbox that refuses the calls named: `events`, `ptrace` or
// `nothing`. When root runs it, setuid programs still work in there.
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(unsigned call) {
    struct sock_filter steps[] = {
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
        {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, call},
        {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
        {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (geteuid() != 0) prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char **words) {
    if (count < 4) return 125;
    if (strstr(words[1], "events") && refuse(SYS_perf_event_open)) return 125;
    if (strstr(words[1], "ptrace") && refuse(SYS_ptrace)) return 125;
    unsigned user = atoi(words[2]);
    if (geteuid() == 0 && (setgroups(0, NULL) || setgid(user) || setuid(user))) return 125;
    execvp(words[3], words + 3);
    return 127;
}
