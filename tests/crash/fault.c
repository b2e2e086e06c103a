/* fault KIND N PROGRAM ARGUMENTS...: runs a program, and spoils its Nth call that changes a file.
 *
 *   kill    SIGKILL comes before the call. A write counts twice, and the second time half of it lands.
 *   eio     The call fails with EIO.
 *   enospc  The call fails with ENOSPC, and so does each later one that needs room.
 *
 * It names that call on standard error, in a line that starts with "fault:". The program makes raw
 * system calls, which a preloaded library would not see, so a seccomp filter reports them. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ON_FILE = 1, NEEDS_ROOM = 2, WRITES = 4 };
#define CALL(name, traits) {SYS_##name, #name, traits}
static const struct call {
    int number;
    const char *name;
    int traits;
} CALLS[] = {
    CALL(write, ON_FILE | NEEDS_ROOM | WRITES),
    CALL(pwrite64, ON_FILE | NEEDS_ROOM | WRITES),
    CALL(writev, ON_FILE | NEEDS_ROOM),
    CALL(copy_file_range, NEEDS_ROOM),
    CALL(fallocate, ON_FILE),
    CALL(ftruncate, ON_FILE),
    CALL(fsync, 0),
    CALL(fdatasync, 0),
    CALL(syncfs, 0),
    CALL(utimensat, 0),
    CALL(openat, NEEDS_ROOM),
    CALL(mkdirat, NEEDS_ROOM),
    CALL(symlinkat, NEEDS_ROOM),
    CALL(linkat, NEEDS_ROOM),
    CALL(renameat, 0),
    CALL(renameat2, 0),
    CALL(unlinkat, 0),
#ifdef SYS_unlink
    CALL(unlink, 0),
#endif
};
enum { COUNT = sizeof CALLS / sizeof *CALLS };

static int listener;
static pid_t child;

static void require(int holds, const char *what) {
    if (!holds) {
        perror(what);
        _exit(125);
    }
}

/* On a thread of its own, because a filter stays with the thread that sets it. */
static void *start(void *arguments) {
    struct sock_filter rules[COUNT + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    for (int i = 0; i < COUNT; i++)
        rules[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, CALLS[i].number, COUNT - i, 0);
    struct sock_fprog filter = {COUNT + 3, rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
    if (listener >= 0 && (child = fork()) == 0) {
        execv(*(char **)arguments, arguments);
        _exit(126);
    }
    return NULL;
}

/* How many steps a call is: none if it changes nothing, and two if it can be torn. */
static int steps(const struct call *call, const struct seccomp_data *data, int tears) {
    static int is_in_run;
    char link[64], path[4096] = "";
    struct stat file;
    snprintf(link, sizeof link, "/proc/%d/fd/%d", child, (int)data->args[0]);
    if (call->number == SYS_openat && !(data->args[2] & O_EXCL))
        return 0;
    if (call->traits & ON_FILE && (stat(link, &file) != 0 || !S_ISREG(file.st_mode)))
        return 0;
    /* SQLite writes a transaction in dozens of pieces, and has its own tests of each. */
    int was_in_run = is_in_run;
    is_in_run = call->traits & WRITES && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/store.db");
    if (is_in_run)
        return !was_in_run;
    return tears && call->traits & WRITES ? 2 : 1;
}

static void write_half(int process, const struct seccomp_data *data) {
    static char bytes[1 << 20];
    size_t half = data->args[2] / 2 < sizeof bytes ? data->args[2] / 2 : sizeof bytes;
    struct iovec here = {bytes, half}, there = {(void *)(size_t)data->args[1], half};
    int file = syscall(SYS_pidfd_getfd, process, (int)data->args[0], 0);
    require(file >= 0 && process_vm_readv(child, &here, 1, &there, 1, 0) >= 0, "looking into the program");
    require((data->nr == SYS_write ? write(file, bytes, half) : pwrite(file, bytes, half, data->args[3])) >= 0, "write");
    close(file);
}

int main(int count, char **arguments) {
    require(count > 3, "usage");
    int kills = !strcmp(arguments[1], "kill"), fills = !strcmp(arguments[1], "enospc");
    int left = atoi(arguments[2]), status;
    pthread_t starter;
    require(!pthread_create(&starter, NULL, start, arguments + 3) && !pthread_join(starter, NULL), "thread");
    require(listener >= 0 && child > 0, "seccomp");
    int process = syscall(SYS_pidfd_open, child, 0);
    require(process >= 0, "pidfd_open");

    struct pollfd events[] = {{listener, POLLIN, 0}, {process, POLLIN, 0}};
    while (poll(events, 2, -1) > 0 && !events[1].revents) {
        struct seccomp_notif notice = {0};
        if (!(events[0].revents & POLLIN) || ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
            continue;
        const struct call *call = CALLS;
        while (call->number != notice.data.nr)
            call++;
        int before = left, taken = steps(call, &notice.data, kills);
        left -= taken;
        int is_due = before > 0 && left <= 0, is_torn = is_due && before == 2;
        if (is_due)
            fprintf(stderr, "fault: %s%s\n", is_torn ? "half of " : "", call->name);
        if (is_torn)
            write_half(process, &notice.data);
        if (is_due && kills) {
            kill(child, SIGKILL);
            break;
        }
        int lacks_room = fills && left <= 0 && call->traits & NEEDS_ROOM && (taken || call->number == SYS_pwrite64);
        struct seccomp_notif_resp answer = {.id = notice.id};
        if (is_due || lacks_room)
            answer.error = fills ? -ENOSPC : -EIO;
        else
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    require(waitpid(child, &status, 0) == child, "waitpid");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
