#include "agent-client/connection/ssh.h"

#include "agent-client/connection/relay.h"
#include "base/error.h"
#include "base/text.h"
#include "common/cleanup.h"

#include <glib/gi18n.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum {
    UNATTENDED_CONNECT_MILLISECONDS = 20000,
    MAX_NOISE_BYTES = 64 * 1024,
    MAX_COMPLAINT_BYTES = 2048,
    SSH_FAILED = 255,
};

/* ssh would read a leading "-" as an option, and hands the name to ProxyCommand's shell. */
static gboolean check_host(const char *host, GError **error)
{
    static const char ALLOWED[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_@:%+/";
    g_autofree char *excerpt = pb_text_excerpt(host);

    if (*host && *host != '-' && !strstr(host, "@-") && host[strspn(host, ALLOWED)] == '\0')
        return TRUE;
    return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   _("%s is not a host; write [USER@]HOST, and put other settings in "
                     "~/.ssh/config"),
                   excerpt);
}

static gboolean is_attended(void)
{
    return isatty(STDIN_FILENO) || isatty(STDOUT_FILENO);
}

typedef enum {
    LOGIN_TERMINAL = 1 << 0,
    LOGIN_UNSHARED = 1 << 1,
    LOGIN_UNATTENDED = 1 << 2,
} LoginFlags;

/* As scp does, this turns off what in a configuration is meant for logins. */
static GStrv make_command(const char *host, LoginFlags flags, const char *words)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    g_strv_builder_add_many(command, "ssh", flags & LOGIN_TERMINAL ? "-t" : "-T",
                            "-oRemoteCommand=none", "-oClearAllForwardings=yes",
                            "-oPermitLocalCommand=no", "-oServerAliveInterval=10", NULL);
    if (flags & LOGIN_UNSHARED)
        g_strv_builder_add(command, "-oControlPath=none");
    if ((flags & LOGIN_UNATTENDED) || !is_attended())
        g_strv_builder_add(command, "-oBatchMode=yes");
    g_strv_builder_add_many(command, "--", host, "planctl", "relay", words, NULL);
    return g_strv_builder_end(command);
}

/* Ctrl-C reaches ssh too, which has to stay and carry the cancellation. It then needs another
 * reason to end; the kernel's is tied to the starting thread, so only the main thread has it. */
static void outlast_interrupt(gpointer unused)
{
    (void)signal(SIGINT, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* Takes `channel` over. */
static GSubprocess *spawn_relay(const char *host, gboolean unshared, int channel, int complaints,
                                GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_auto(GStrv) command = make_command(host, unshared ? LOGIN_UNSHARED : 0, NULL);
    g_autoptr(GError) cause = NULL;
    GSubprocess *ssh;

    g_subprocess_launcher_take_stdin_fd(launcher, channel);
    g_subprocess_launcher_take_stdout_fd(launcher, dup(channel));
    g_subprocess_launcher_take_stderr_fd(launcher, dup(complaints));
    if (gettid() == getpid())
        g_subprocess_launcher_set_child_setup(launcher, outlast_interrupt, NULL, NULL);
    ssh = g_subprocess_launcher_spawnv(launcher, (const char *const *)command, &cause);
    if (!ssh)
        pb_fail(error, PB_ERROR_FAILED, _("%s; install the OpenSSH client"), cause->message);
    return ssh;
}

/* A byte at a time, since what follows the greeting is not this function's to read. */
static gboolean await_greeting(int channel)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    const int patience = is_attended() ? -1 : UNATTENDED_CONNECT_MILLISECONDS;

    while (seen->len < MAX_NOISE_BYTES && !g_str_has_suffix(seen->str, PB_RELAY_GREETING)) {
        const int ready = poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, patience);
        char byte;

        if (ready < 0 && errno == EINTR)
            continue;
        if (ready <= 0 || read(channel, &byte, 1) != 1)
            return FALSE;
        g_string_append_c(seen, byte ? byte : ' ');
    }
    return seen->len < MAX_NOISE_BYTES;
}

static void fail_to_connect(const char *host, GSubprocess *ssh, int complaints, GError **error)
{
    char text[MAX_COMPLAINT_BYTES] = "";
    g_autofree char *complaint = NULL;

    g_subprocess_send_signal(ssh, SIGTERM);
    g_subprocess_wait(ssh, NULL, NULL);
    if (pread(complaints, text, sizeof text - 1,
              MAX(lseek(complaints, 0, SEEK_END) - (off_t)sizeof text + 1, 0)) <= 0)
        g_strlcpy(text, _("no answer"), sizeof text);
    complaint = pb_text_printable(g_strstrip(g_strdelimit(text, "\r\n", ' ')));
    /* ssh has one exit status for every failure, and does not translate its messages. */
    pb_fail(error,
            strstr(text, "Permission denied") ? PB_ERROR_ACCESS_DENIED : PB_ERROR_UNREACHABLE,
            _("cannot reach planctl on %s: %s; see that \"ssh %s planctl --version\" works"), host,
            complaint, host);
}

static GDBusConnection *connect_over(int channel, GError **error)
{
    g_autoptr(GSocket) socket = g_socket_new_from_fd(channel, error);
    g_autoptr(GSocketConnection) stream =
        socket ? g_socket_connection_factory_create_connection(socket) : NULL;

    return stream ? g_dbus_connection_new_sync(G_IO_STREAM(stream), NULL,
                                               G_DBUS_CONNECTION_FLAGS_NONE, NULL, NULL, error)
                  : NULL;
}

GDBusConnection *pb_ssh_connect(const char *host, gboolean unshared, GError **error)
{
    pb_autofd int complaints = memfd_create("ssh", MFD_CLOEXEC);
    pb_autofd int channel = -1;
    g_autoptr(GSubprocess) ssh = NULL;
    int ends[2];

    if (!check_host(host, error))
        return NULL;
    if (complaints < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        pb_fail(error, PB_ERROR_FAILED, _("cannot start ssh: %s"), g_strerror(errno));
        return NULL;
    }
    channel = ends[0];
    ssh = spawn_relay(host, unshared, ends[1], complaints, error);
    if (!ssh)
        return NULL;
    if (await_greeting(channel))
        return connect_over(pb_fd_steal(&channel), error);
    fail_to_connect(host, ssh, complaints, error);
    return NULL;
}

/* What follows the host and "--" is another program's. */
static char *pack_without_host(char **argv)
{
    g_autofree const char **words = g_new0(const char *, g_strv_length(argv) + 1);
    gboolean is_foreign = FALSE;
    gsize count = 0;

    for (gsize i = 0; argv[i]; i++) {
        is_foreign |= count < i && g_str_equal(argv[i], "--");
        if (!is_foreign && g_str_equal(argv[i], "--host") && argv[i + 1])
            i++;
        else if (is_foreign || !g_str_has_prefix(argv[i], "--host="))
            words[count++] = argv[i];
    }
    return pb_relay_pack_words(words);
}

char *pb_ssh_tell_age(const char *host)
{
    return g_strdup_printf(_("planbroker on %s is older than this planctl; upgrade it there"),
                           host);
}

static gboolean lacks_command(const char *host, const char *name)
{
    g_autofree char *words = pb_relay_pack_words((const char *const[]){name, "--help", NULL});
    g_auto(GStrv) command = make_command(host, LOGIN_UNATTENDED, words);
    g_autoptr(GSubprocess) ssh = g_subprocess_newv(
        (const char *const *)command,
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);

    return ssh && g_subprocess_wait(ssh, NULL, NULL) && g_subprocess_get_if_exited(ssh) &&
           g_subprocess_get_exit_status(ssh) == PB_STATUS_REFUSED;
}

int pb_ssh_exec(const char *host, char **argv, gboolean terminal, GError **error)
{
    g_autofree char *words = pack_without_host(argv);
    g_auto(GStrv) command = make_command(host, terminal ? LOGIN_TERMINAL : 0, words);
    g_autoptr(GSubprocess) ssh = NULL;

    if (check_host(host, error))
        ssh = g_subprocess_newv((const char *const *)command,
                                terminal ? G_SUBPROCESS_FLAGS_STDIN_INHERIT : 0, error);
    if (!ssh || !g_subprocess_wait(ssh, NULL, error))
        return PB_STATUS_REFUSED;
    if (g_subprocess_get_if_signaled(ssh))
        return PB_STATUS_SIGNAL + g_subprocess_get_term_sig(ssh);
    if (g_subprocess_get_exit_status(ssh) == PB_STATUS_REFUSED && lacks_command(host, argv[0])) {
        g_autofree char *age = pb_ssh_tell_age(host);

        pb_fail(error, PB_ERROR_FAILED, "%s", age);
    }
    return g_subprocess_get_exit_status(ssh) == SSH_FAILED ? PB_STATUS_REFUSED
                                                           : g_subprocess_get_exit_status(ssh);
}
