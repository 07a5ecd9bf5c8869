/* Processes of the test accounts, on pipes or on a terminal. */
#include "harness-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <grp.h>
#include <pty.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#define MAX_GROUPS 32

typedef struct {
    int fd; /* a pipe, a terminal or -1 */
    GString *text;
    gsize matched;
} Output;

typedef struct {
    PbtProcess public;
    char *name;
    int input;
    Output outputs[2];
    gboolean on_terminal;
    gboolean ended;
} Process;

typedef struct {
    uid_t uid;
    gid_t gid;
    gid_t groups[MAX_GROUPS];
    int n_groups;
    gboolean on_terminal;
    int bus_socket; /* to connect, or -1 */
} Setup;

const struct passwd *pbt_account(const char *user)
{
    const struct passwd *account = getpwnam(user);

    if (!account)
        g_error("the machine has no account %s", user);
    return account;
}

static void set_up_child(gpointer data)
{
    static const struct sockaddr_un bus = {AF_UNIX, "/run/dbus/system_bus_socket"};
    const Setup *setup = data;
    sigset_t none;

    /* A shell's background job starts with SIGINT and SIGQUIT ignored, and perf blocks SIGWINCH. */
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    if (setsid() < 0 || (setup->on_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0) ||
        setgroups(setup->n_groups, setup->groups) < 0 || setgid(setup->gid) < 0 ||
        setuid(setup->uid) < 0 ||
        (setup->bus_socket >= 0 &&
         connect(setup->bus_socket, (const struct sockaddr *)&bus, sizeof bus) < 0))
        abort();
}

static GStrv environment_of(const struct passwd *account, gboolean on_terminal)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", g_getenv("PATH"), TRUE);

    environment = g_environ_setenv(environment, "LANG", "C.UTF-8", TRUE);
    environment = g_environ_setenv(environment, "HOME", account->pw_dir, TRUE);
    environment = g_environ_setenv(environment, "USER", account->pw_name, TRUE);
    environment = g_environ_setenv(environment, "LOGNAME", account->pw_name, TRUE);
    environment = g_environ_setenv(environment, "SHELL", account->pw_shell, TRUE);
    return on_terminal ? g_environ_setenv(environment, "TERM", "xterm", TRUE) : environment;
}

/* `theirs` are the child's three standard descriptors, and are closed here. */
static PbtProcess *spawn(const char *user, const char *const *argv, Setup setup,
                         const int theirs[3], const int ours[3])
{
    const struct passwd *account = pbt_account(user);
    g_auto(GStrv) environment = environment_of(account, setup.on_terminal);
    g_autoptr(GError) error = NULL;
    Process *process = g_new0(Process, 1);

    setup.uid = account->pw_uid;
    setup.gid = account->pw_gid;
    setup.n_groups = MAX_GROUPS;
    g_assert_cmpint(getgrouplist(user, setup.gid, setup.groups, &setup.n_groups), >, 0);
    for (int i = 0; i < 3; i++)
        g_assert_no_errno(fchown(theirs[i], setup.uid, setup.gid));
    g_spawn_async_with_fds(pbt_exists(account->pw_dir) ? account->pw_dir : "/", (char **)argv,
                           environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                           set_up_child, &setup, &process->public.pid, theirs[0], theirs[1],
                           theirs[2], &error);
    g_assert_no_error(error);
    for (int i = 0; i < 3; i++)
        close(theirs[i]);

    process->name = g_strjoinv(" ", (char **)argv);
    process->on_terminal = setup.on_terminal;
    process->input = ours[0];
    for (int i = 0; i < 2; i++)
        process->outputs[i] = (Output){ours[i + 1], g_string_new(NULL)};
    pbt_poll(&process->public);
    return &process->public;
}

static PbtProcess *spawn_with_pipes(const char *user, const char *const *argv, int bus_socket,
                                    int their_input, int our_input)
{
    int out[2];
    int err[2];

    g_assert_no_errno(pipe2(out, O_CLOEXEC));
    g_assert_no_errno(pipe2(err, O_CLOEXEC));
    /* Room for what a process writes while the test looks elsewhere. */
    fcntl(out[0], F_SETPIPE_SZ, 1 << 20);
    g_assert_no_errno(fcntl(out[0], F_SETFL, O_NONBLOCK));
    g_assert_no_errno(fcntl(err[0], F_SETFL, O_NONBLOCK));
    return spawn(user, argv, (Setup){.bus_socket = bus_socket},
                 (int[]){their_input, out[1], err[1]}, (int[]){our_input, out[0], err[0]});
}

static int memory_file(const char *text)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);

    g_assert_cmpint(pwrite(fd, text, strlen(text), 0), ==, strlen(text));
    return fd;
}

PbtProcess *pbt_start(const char *user, const char *input, const char *const *argv)
{
    return spawn_with_pipes(user, argv, -1, memory_file(input ? input : ""), -1);
}

PbtProcess *pbt_start_connector(const char *user, int socket_fd)
{
    return spawn_with_pipes(user, PBT_ARGV("sleep", "infinity"), socket_fd, memory_file(""), -1);
}

PbtProcess *pbt_start_piped(const char *user, const char *const *argv)
{
    int in[2];

    g_assert_no_errno(pipe2(in, O_CLOEXEC));
    g_assert_no_errno(fcntl(in[1], F_SETFL, O_NONBLOCK));
    return spawn_with_pipes(user, argv, -1, in[0], in[1]);
}

PbtProcess *pbt_start_on_terminal(const char *user, const char *const *argv)
{
    const struct winsize size = {.ws_row = 50, .ws_col = 100};
    int master;
    int slave;

    g_assert_no_errno(openpty(&master, &slave, NULL, NULL, &size));
    g_assert_no_errno(fcntl(master, F_SETFL, O_NONBLOCK));
    return spawn(user, argv, (Setup){.on_terminal = TRUE, .bus_socket = -1},
                 (int[]){slave, dup(slave), dup(slave)}, (int[]){dup(master), master, -1});
}

static void drain(Output *output, gboolean on_terminal)
{
    char buffer[1 << 16];
    ssize_t length;

    while (output->fd >= 0 && (length = read(output->fd, buffer, sizeof buffer)) > 0) {
        g_string_append_len(output->text, buffer, length);
        if (on_terminal)
            g_string_replace(output->text, "\r", "", 0);
    }
}

gboolean pbt_poll(PbtProcess *process)
{
    Process *self = (Process *)process;
    int status;

    if (!self->ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        self->ended = TRUE;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    for (int i = 0; i < 2; i++)
        drain(&self->outputs[i], self->on_terminal);
    process->out = self->outputs[0].text->str;
    process->out_length = self->outputs[0].text->len;
    process->err = self->outputs[1].text->str;
    return self->ended;
}

G_NORETURN static void fail(const Process *self, const char *place, const char *problem)
{
    g_printerr("--- standard output\n%.20000s\n--- standard error\n%.20000s\n---\n",
               self->public.out, self->public.err);
    g_error("%s: \"%.500s\" %s", place, self->name, problem);
}

/* One round of a wait. It ends early when there is output to read. */
static void pause_for(Process *self, gint64 since, const char *problem)
{
    GPollFD fds[] = {{self->outputs[0].fd, G_IO_IN}, {self->outputs[1].fd, G_IO_IN}};

    if (g_get_monotonic_time() - since > PBT_PATIENCE_SECONDS * G_TIME_SPAN_SECOND)
        fail(self, "gave up waiting", problem);
    if (g_poll(fds, G_N_ELEMENTS(fds), 10) > 0 && !((fds[0].revents | fds[1].revents) & G_IO_IN))
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

static gboolean match(Output *output, const char *text)
{
    const char *found = memmem(output->text->str + output->matched,
                               output->text->len - output->matched, text, strlen(text));

    if (found)
        output->matched = found - output->text->str + strlen(text);
    return found != NULL;
}

void pbt_expect(PbtProcess *process, const char *text)
{
    Process *self = (Process *)process;
    g_autofree char *problem = g_strdup_printf("did not print \"%s\"", text);
    const gint64 since = g_get_monotonic_time();

    for (;;) {
        const gboolean ended = pbt_poll(process);

        if (match(&self->outputs[0], text) || match(&self->outputs[1], text))
            return;
        if (ended)
            fail(self, "ended", problem);
        pause_for(self, since, problem);
    }
}

void pbt_type(PbtProcess *process, const char *text)
{
    Process *self = (Process *)process;
    const gint64 since = g_get_monotonic_time();

    for (const char *end = text + strlen(text); text < end;) {
        const ssize_t written = write(self->input, text, end - text);

        if (written > 0) {
            text += written;
        } else if (errno == EAGAIN && !pbt_poll(process)) {
            pause_for(self, since, "does not read its input");
        } else {
            fail(self, "ended", "takes no input");
        }
    }
}

void pbt_close_input(PbtProcess *process)
{
    Process *self = (Process *)process;

    if (self->input >= 0)
        close(self->input);
    self->input = -1;
}

static gboolean echoes(int terminal)
{
    struct termios settings;

    g_assert_no_errno(tcgetattr(terminal, &settings));
    return (settings.c_lflag & ECHO) != 0;
}

void pbt_type_password(PbtProcess *process, const char *user)
{
    g_autofree char *line = g_strconcat(user, "-password\n", NULL);

    pbt_expect(process, "assword:");
    /* Turning the echo off discards what was typed before. */
    PBT_WAIT_UNTIL(!echoes(((Process *)process)->input));
    pbt_type(process, line);
}

int pbt_finish(PbtProcess *process)
{
    const gint64 since = g_get_monotonic_time();

    while (!pbt_poll(process))
        pause_for((Process *)process, since, "did not end");
    return process->status;
}

void pbt_process_free(PbtProcess *process)
{
    Process *self = (Process *)process;

    if (!self->ended) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    pbt_close_input(process);
    for (int i = 0; i < 2; i++) {
        if (self->outputs[i].fd >= 0)
            close(self->outputs[i].fd);
        g_string_free(self->outputs[i].text, TRUE);
    }
    g_free(self->name);
    g_free(self);
}

PbtProcess *pbt_run(const char *user, const char *input, const char *const *argv)
{
    PbtProcess *process = pbt_start(user, input, argv);

    pbt_finish(process);
    return process;
}

char *pbt_shell_output(const char *user, const char *format, ...)
{
    PBT_FORMATTED(line, g_strdup_vprintf, format);
    g_autoptr(PbtProcess) shell =
        pbt_run(user, NULL, PBT_ARGV("bash", "-o", "pipefail", "-ec", line));

    pbt_assert_status(shell, 0);
    return g_strndup(shell->out, shell->out_length - g_str_has_suffix(shell->out, "\n"));
}

void pbt_shell(const char *user, const char *format, ...)
{
    PBT_FORMATTED(line, g_strdup_vprintf, format);

    g_free(pbt_shell_output(user, "%s", line));
}

void pbt_assert_status_at(const char *place, PbtProcess *process, int status)
{
    if (pbt_finish(process) != status)
        fail((Process *)process, place,
             g_strdup_printf("ended with %d, not %d", process->status, status));
}

void pbt_assert_contains_at(const char *place, const char *text, const char *part, gboolean wanted)
{
    if ((strstr(text, part) != NULL) != wanted) {
        g_printerr("---\n%.20000s\n---\n", text);
        g_error("%s: the text above %s \"%s\"", place, wanted ? "lacks" : "contains", part);
    }
}
