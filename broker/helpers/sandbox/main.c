/* sandbox-helper BWRAP network|no-network CWD PROGRAM ARG...
 *
 * Runs one step under bubblewrap, and ends as its program did: with the same exit code or by the
 * same signal. It is started like any other step, under the step's identity, and has no power of
 * its own. Descriptor 4 is the workspace. If the program did not start, descriptor 3 gets one
 * line: 126 or 127, and a sentence. */
#include "common/cleanup.h"
#include "helpers/sandbox/init.h"
#include "helpers/sandbox/input.h"
#include "helpers/sandbox/layout.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    REPORT_FD = 3,
    WORKSPACE_FD = 4,
    MIN_ARGUMENTS = 5,
};

_Noreturn static void refuse(int code, const char *why)
{
    if (dprintf(REPORT_FD, "%d %s\n", code, why) < 0)
        warnx("%s", why);
    exit(code);
}

_Noreturn static void fail(const char *what)
{
    char why[256];

    (void)snprintf(why, sizeof why, "cannot %s: %s", what, strerror(errno));
    refuse(PB_EXIT_CANNOT_START, why);
}

static bool is_directory(int fd)
{
    struct stat st;

    return fstat(fd, &st) == 0 && S_ISDIR(st.st_mode);
}

static void check_start(int argc, char **argv)
{
    if (argc < MIN_ARGUMENTS || argv[1][0] != '/' ||
        (strcmp(argv[2], "network") != 0 && strcmp(argv[2], "no-network") != 0) ||
        fcntl(REPORT_FD, F_SETFD, FD_CLOEXEC) < 0 || !is_directory(WORKSPACE_FD))
        errx(PB_EXIT_CANNOT_START, "planbrokerd starts this program, with: BWRAP "
                                   "network|no-network CWD PROGRAM ARG...");
    if (getuid() == 0 || geteuid() == 0)
        refuse(PB_EXIT_CANNOT_START, "a sandbox never runs as root; use run-as with another user");
    /* ".." leads from an open directory to all of the host. */
    if (is_directory(STDIN_FILENO) || is_directory(STDOUT_FILENO) || is_directory(STDERR_FILENO))
        refuse(PB_EXIT_CANNOT_START, "a directory cannot be a sandbox's input; name a file");
}

/* This program's own file is handed in by descriptor: where it is installed may not be inside. */
_Noreturn static void become_bubblewrap(int argc, char **argv, int channel)
{
    const int options = pb_layout_write(WORKSPACE_FD, strcmp(argv[2], "network") == 0);
    const int self = open("/proc/self/exe", O_PATH);
    char options_text[16];
    char channel_text[16];
    char self_text[32];
    const char *const head[] = {
        argv[1], "--args", options_text, "--", self_text, PB_INIT_ARGUMENT, channel_text,
    };
    const char **words = calloc(PB_COUNT(head) + (size_t)argc, sizeof *words);
    PbInitReport outcome = {.not_started = PB_EXIT_CANNOT_START};

    if (options >= 0 && self >= 0 && words && fcntl(channel, F_SETFD, 0) == 0) {
        (void)snprintf(options_text, sizeof options_text, "%d", options);
        (void)snprintf(channel_text, sizeof channel_text, "%d", channel);
        (void)snprintf(self_text, sizeof self_text, "/proc/self/fd/%d", self);
        memcpy(words, head, sizeof head);
        memcpy(words + PB_COUNT(head), argv + 2, (size_t)(argc - 2) * sizeof *words);
        execv(argv[1], (char **)words);
    }
    (void)snprintf(outcome.why, sizeof outcome.why, "cannot run %s: %s", argv[1], strerror(errno));
    _exit(write(channel, &outcome, sizeof outcome) < 0 ? EXIT_FAILURE : PB_EXIT_CANNOT_START);
}

/* A cancel sends SIGTERM to every process of the step. This one stays to see how the program takes
 * it. The signal is blocked before the fork so that none is lost on the child. */
static pid_t start_bubblewrap(int argc, char **argv, int *channel)
{
    sigset_t term;
    sigset_t before;
    int ends[2];

    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    if (pipe2(ends, O_CLOEXEC) < 0 || sigprocmask(SIG_BLOCK, &term, &before) < 0)
        fail("prepare the sandbox");

    const pid_t pid = fork();
    if (pid < 0)
        fail("start bubblewrap");
    if (pid == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        become_bubblewrap(argc, argv, ends[1]);
    }
    close(ends[1]);
    close(WORKSPACE_FD);
    *channel = ends[0];
    return pid;
}

_Noreturn static void end_as(int wait_status)
{
    sigset_t none;

    if (!WIFSIGNALED(wait_status))
        exit(WEXITSTATUS(wait_status));
    /* The crash, if it was one, is not this program's: leave no core. */
    (void)prctl(PR_SET_DUMPABLE, 0);
    (void)signal(WTERMSIG(wait_status), SIG_DFL);
    (void)raise(WTERMSIG(wait_status));
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    exit(128 + WTERMSIG(wait_status));
}

/* Without a word from inside, bubblewrap failed, or it or process 1 was killed. */
_Noreturn static void end_without_outcome(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        end_as(wait_status);
    if (WEXITSTATUS(wait_status) > 128)
        end_as(W_EXITCODE(0, WEXITSTATUS(wait_status) - 128));
    refuse(PB_EXIT_CANNOT_START, "bubblewrap could not set up the sandbox, and says why on "
                                 "standard error; \"planctl doctor\" gives the fix");
}

_Noreturn static void end_as_program(pid_t bubblewrap, int channel, bool input_failed)
{
    PbInitReport outcome = {0};
    const bool told = read(channel, &outcome, sizeof outcome) == sizeof outcome;
    int wait_status = 0;

    /* bubblewrap would wait for what the program left behind. Whether that may stay is for the step
     * helper to say, as with any other step. */
    if (told && outcome.others_remain)
        kill(bubblewrap, SIGKILL);
    waitpid(bubblewrap, &wait_status, 0);
    if (!told)
        end_without_outcome(wait_status);
    if (outcome.not_started) {
        outcome.why[sizeof outcome.why - 1] = '\0';
        for (char *c = outcome.why; (c = strchr(c, '\n'));)
            *c = ' ';
        refuse(outcome.not_started, outcome.why);
    }
    end_as(input_failed && outcome.wait_status == 0 ? W_EXITCODE(1, 0) : outcome.wait_status);
}

int main(int argc, char **argv)
{
    PbSandboxInput input;
    int channel;

    if (argc > MIN_ARGUMENTS && strcmp(argv[1], PB_INIT_ARGUMENT) == 0 && getpid() == 1)
        return pb_init_run(argv + 2);

    check_start(argc, argv);
    if (pb_sandbox_input_divert(&input) < 0)
        fail("pass on standard input");

    const pid_t bubblewrap = start_bubblewrap(argc, argv, &channel);
    const bool input_failed = pb_sandbox_input_feed(&input, channel) < 0;
    if (input_failed)
        warn("cannot read standard input");
    end_as_program(bubblewrap, channel, input_failed);
}
