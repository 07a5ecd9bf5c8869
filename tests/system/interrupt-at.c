/* interrupt-at WHEN COMMAND PROGRAM ARG...
 *
 * Runs the program, and holds it just before a system call while a shell runs the command, with
 * the program's pid as $1. WHEN is the call's name, or the count of calls since the program first
 * read or mapped its standard input or looked at descriptor 3. Exits as the program did, or with 99
 * if that moment never came. */
#include <err.h>
#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NEVER_CAME = 99,
};

static void run_command(const char *command, pid_t program)
{
    char pid[16];
    int status;

    (void)snprintf(pid, sizeof pid, "%d", program);
    const pid_t shell = fork();
    if (shell == 0) {
        execl("/bin/sh", "sh", "-c", command, "sh", pid, NULL);
        _exit(127);
    }
    if (waitpid(shell, &status, 0) < 0 || status != 0)
        errx(2, "the command failed");
}

static bool is_the_moment(const char *when, pid_t program)
{
    static long counted;
    struct __ptrace_syscall_info call;

    if (ptrace(PTRACE_GET_SYSCALL_INFO, program, sizeof call, &call) < 0 ||
        call.op != PTRACE_SYSCALL_INFO_ENTRY)
        return false;
    if (counted > 0 || (call.entry.nr == SYS_read && call.entry.args[0] == STDIN_FILENO) ||
        (call.entry.nr == SYS_mmap && call.entry.args[4] == STDIN_FILENO) ||
        (call.entry.nr == SYS_fcntl && call.entry.args[0] == 3))
        counted++;
    if (when[0] >= '1' && when[0] <= '9')
        return counted == strtol(when, NULL, 10);
    return (int)call.entry.nr == seccomp_syscall_resolve_name(when);
}

int main(int argc, char **argv)
{
    bool came = false;
    int status;

    if (argc < 4)
        errx(2, "usage: interrupt-at WHEN COMMAND PROGRAM ARG...");

    const pid_t program = fork();
    if (program == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        /* LeakSanitizer cannot look at a process that is traced. */
        setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
        execv(argv[3], argv + 3);
        err(127, "cannot run %s", argv[3]);
    }
    while (waitpid(program, &status, 0) == program && WIFSTOPPED(status)) {
        ptrace(PTRACE_SETOPTIONS, program, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
        if (!came && (came = is_the_moment(argv[1], program)))
            run_command(argv[2], program);
        ptrace(came ? PTRACE_CONT : PTRACE_SYSCALL, program, NULL,
               (long)((WSTOPSIG(status) & 0x7f) == SIGTRAP ? 0 : WSTOPSIG(status)));
    }
    if (!came)
        return NEVER_CAME;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
