#include "helpers/step/tree.h"

#include "common/cleanup.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>

/* Fields of /proc/PID/stat, counted from the state. */
enum {
    FIELD_PARENT = 1,
    FIELD_GROUP = 2,
    FIELD_START = 19,
    STAT_BYTES = 1024,
};

typedef struct {
    pid_t pid;
    pid_t parent;
    pid_t group;
    long long start;
    bool zombie;
    bool ours;
} Process;

/* Returns the process's directory, which also names it to pidfd_send_signal(), or -1. */
static int read_process(pid_t pid, Process *process)
{
    char text[STAT_BYTES];
    long long fields[FIELD_START + 1];

    (void)snprintf(text, sizeof text, "/proc/%d", pid);
    pb_autofd int directory = open(text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pb_autofd int file = openat(directory, "stat", O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(file, text, sizeof text - 1);

    /* The name before the last parenthesis is the process's to choose. */
    char *at = length > 0 ? memrchr(text, ')', (size_t)length) : NULL;
    if (!at || text + length - at < (ssize_t)sizeof ") S")
        return -1;
    text[length] = '\0';

    const bool zombie = at[2] == 'Z';
    at += strlen(") S");
    for (size_t i = 1; i <= FIELD_START; i++)
        fields[i] = strtoll(at, &at, 10);
    *process = (Process){
        pid,  (pid_t)fields[FIELD_PARENT], (pid_t)fields[FIELD_GROUP], fields[FIELD_START], zombie,
        false};
    return pb_fd_steal(&directory);
}

static Process *list_processes(size_t *count)
{
    DIR *proc = opendir("/proc");
    Process *all = NULL;
    size_t room = 0;

    *count = 0;
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        Process process;
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        pb_autofd int directory = pid > 0 ? read_process(pid, &process) : -1;

        if (directory >= 0 && *count == room) {
            Process *larger = reallocarray(all, room = 2 * room + STAT_BYTES, sizeof *all);

            if (!larger)
                break;
            all = larger;
        }
        if (directory >= 0)
            all[(*count)++] = process;
    }
    if (proc)
        closedir(proc);
    return all;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const Process *)a)->pid - ((const Process *)b)->pid;
}

static void mark_descendants(Process *all, size_t count)
{
    const pid_t self = getpid();

    qsort(all, count, sizeof *all, compare_pids);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < count; i++) {
            const Process key = {.pid = all[i].parent};
            const Process *parent = bsearch(&key, all, count, sizeof *all, compare_pids);

            /* A "parent" that is younger than its child has only inherited the pid. */
            if (!all[i].ours &&
                (key.pid == self || (parent && parent->ours && parent->start <= all[i].start)))
                grew = all[i].ours = true;
        }
    }
}

static bool signal_process(const Process *listed, int signal_number)
{
    Process now;
    pb_autofd int directory = read_process(listed->pid, &now);

    if (directory < 0 || now.start != listed->start ||
        pidfd_send_signal(directory, signal_number, NULL, 0) < 0)
        return false;
    /* A process that forks and exits in a loop outruns any list, but not a signal to its group.
     * The step's session has only its descendants, and at most this process. */
    if (signal_number == SIGKILL && now.group > 1 && now.group != getpgrp())
        kill(-now.group, SIGKILL);
    if (signal_number != SIGKILL)
        pidfd_send_signal(directory, SIGCONT, NULL, 0);
    return !now.zombie;
}

unsigned pb_tree_signal(int signal_number)
{
    size_t count;
    pb_autofree Process *all = list_processes(&count);
    unsigned alive = 0;

    if (!all)
        return 0;
    mark_descendants(all, count);
    for (size_t i = 0; i < count; i++)
        alive += all[i].ours && signal_process(&all[i], signal_number);
    return alive;
}
