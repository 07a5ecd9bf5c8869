#include "agent-client/connection/submit.h"

#include "agent-client/connection/relay.h"
#include "base/names.h"
#include "base/write.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>

/* The threads that carry a relay's streams. The first three are numbered as their descriptors. */
enum {
    CARRIER_COUNTS = STDERR_FILENO + 1,
    CARRIER_COUNT,
};

typedef struct {
    PbConnection *broker;
    char *job;
    int ends[CARRIER_COUNT];
    int input_sent;
    PbLivePipes pipes;
} Stream;

static void clear_stream(gpointer data)
{
    Stream *stream = data;

    pb_connection_unref(stream->broker);
    g_free(stream->job);
}

static gpointer leave(Stream *stream, int which)
{
    close(stream->ends[which]);
    g_atomic_rc_box_release_full(stream, clear_stream);
    return NULL;
}

/* Each call costs a round trip, so it gathers what is at hand. Gives 0 at the end. */
static gsize gather_input(int fd, char *buffer)
{
    gsize length = 0;
    gssize count;

    do {
        count = recv(fd, buffer + length, PB_RELAY_CHUNK_BYTES - length, length ? MSG_DONTWAIT : 0);
        length += MAX(count, 0);
    } while (count > 0 && length < PB_RELAY_CHUNK_BYTES);
    return length;
}

static gpointer send_input(gpointer data)
{
    Stream *stream = data;
    g_autofree char *buffer = g_malloc(PB_RELAY_CHUNK_BYTES);
    gboolean open = TRUE;

    while (open) {
        const gsize length = gather_input(stream->ends[STDIN_FILENO], buffer);
        GVariant *bytes = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, buffer, length, 1);
        g_autoptr(GVariant) reply = pb_connection_call_relay(
            stream->broker, "Write", g_variant_new_tuple(&bytes, 1), "(b)", NULL);

        if (!reply)
            break;
        g_variant_get(reply, "(b)", &open);
    }
    g_atomic_int_set(&stream->input_sent, !open);
    return leave(stream, STDIN_FILENO);
}

/* Returns FALSE when the relay was lost before the stream's end. */
static gboolean copy_from_relay(Stream *stream, int which, PbKeptCopy *output)
{
    for (;;) {
        g_autoptr(GVariant) reply = pb_connection_call_relay(
            stream->broker, "Read", g_variant_new("(u)", which), "(ay)", NULL);
        g_autoptr(GVariant) bytes = reply ? g_variant_get_child_value(reply, 0) : NULL;
        const gsize length = bytes ? g_variant_get_size(bytes) : 0;

        if (length == 0)
            return reply != NULL;
        /* Without a reader the rest is still fetched, or the relay's pipe would stall the step. */
        (void)pb_write_all(output->fd, g_variant_get_data(bytes), length);
        output->offset += length;
    }
}

static gpointer receive(Stream *stream, int which, PbStream name)
{
    PbKeptCopy output = {name, stream->ends[which], stream->pipes.on_gap};

    if (!copy_from_relay(stream, which, &output)) {
        stream->pipes.on_drop(g_atomic_int_get(&stream->input_sent));
        pb_kept_copy_job(stream->broker, stream->job, &output, 1, TRUE, NULL);
    }
    return leave(stream, which);
}

static gpointer receive_stdout(gpointer data)
{
    return receive(data, STDOUT_FILENO, PB_STDOUT);
}

static gpointer receive_stderr(gpointer data)
{
    return receive(data, STDERR_FILENO, PB_STDERR);
}

static gpointer receive_counts(gpointer data)
{
    Stream *stream = data;
    PbKeptCopy counts = {.fd = stream->ends[CARRIER_COUNTS]};

    if (!copy_from_relay(stream, STDIN_FILENO, &counts))
        stream->pipes.on_drop(g_atomic_int_get(&stream->input_sent));
    shutdown(counts.fd, SHUT_RDWR);
    return leave(stream, CARRIER_COUNTS);
}

static gboolean open_ends(Stream *stream, int fds[3], GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return pb_fail_errno(error, "make a socket");
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){PB_RELAY_CHUNK_BYTES}, sizeof(int));
    stream->ends[STDIN_FILENO] = ends[0];
    fds[STDIN_FILENO] = ends[1];
    if (stream->pipes.framed &&
        (stream->ends[CARRIER_COUNTS] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0)) < 0)
        return pb_fail_errno(error, "make a socket");
    for (int which = STDOUT_FILENO; which <= STDERR_FILENO; which++) {
        if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
            return FALSE;
        (void)fcntl(ends[0], F_SETPIPE_SZ, PB_RELAY_CHUNK_BYTES);
        fds[which] = ends[0];
        stream->ends[which] = ends[1];
    }
    return TRUE;
}

static gboolean carry_streams(PbConnection *broker, const char *job, PbLivePipes *pipes,
                              GError **error)
{
    static const GThreadFunc CARRIERS[CARRIER_COUNT] = {send_input, receive_stdout, receive_stderr,
                                                        receive_counts};
    const int carriers = pipes->framed ? CARRIER_COUNT : CARRIER_COUNTS;
    Stream *stream = g_atomic_rc_box_new0(Stream);
    gboolean opened;

    stream->broker = pb_connection_ref(broker);
    stream->job = g_strdup(job);
    stream->pipes = *pipes;
    opened = open_ends(stream, pipes->fds, error);
    for (int i = 0; opened && i < carriers; i++)
        g_thread_unref(g_thread_new("relay", CARRIERS[i], g_atomic_rc_box_acquire(stream)));
    g_atomic_rc_box_release_full(stream, clear_stream);
    return opened;
}

static void take_pipes(GVariant *reply, GUnixFDList *descriptors, PbLivePipes *pipes)
{
    for (gsize i = 0; i < G_N_ELEMENTS(pipes->fds); i++) {
        gint32 handle;

        g_variant_get_child(reply, i + 1, "h", &handle);
        pipes->fds[i] = g_unix_fd_list_get(descriptors, handle, NULL);
    }
}

/* `options` is NULL for Stream. */
static GVariant *open_streams(PbConnection *broker, const char *request, const char *const *options,
                              PbLivePipes *pipes, GError **error)
{
    GVariant *arguments =
        options ? g_variant_new("(s^as)", request, options) : g_variant_new("(s)", request);
    g_autoptr(GUnixFDList) descriptors = NULL;
    GVariant *reply;

    pipes->framed = options != NULL;
    if (pb_connection_get_host(broker)) {
        reply = pb_connection_call_relay(broker, options ? "OpenWith" : "Open", arguments,
                                         options ? "(ob)" : "(o)", error);
        if (reply && options)
            g_variant_get_child(reply, 1, "b", &pipes->framed);
        return reply;
    }
    reply = pb_connection_call(broker,
                               &(PbMethodCall){NULL, options ? "StreamWith" : "Stream", arguments,
                                               "(ohhh)", .descriptors = &descriptors},
                               error);
    if (reply)
        take_pipes(reply, descriptors, pipes);
    return reply;
}

/* An unknown method fails as a call does that has made a job, which must not be made twice. */
static GVariant *open_best_streams(PbConnection *broker, const char *request, PbLivePipes *pipes,
                                   GError **error)
{
    g_autoptr(GError) cause = NULL;
    GVariant *reply = open_streams(broker, request, pipes->options, pipes, &cause);

    if (pipes->options && g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED) &&
        pb_connection_lacks_method(broker, NULL, "StreamWith"))
        return open_streams(broker, request, NULL, pipes, error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return reply;
}

char *pb_submit_request(PbConnection *broker, const char *request, PbLivePipes *pipes,
                        GError **error)
{
    g_autoptr(GVariant) reply =
        pipes ? open_best_streams(broker, request, pipes, error)
              : pb_connection_call(
                    broker, &(PbMethodCall){NULL, "Submit", g_variant_new("(s)", request), "(o)"},
                    error);
    g_autofree char *job = NULL;
    const char *path;

    if (!reply)
        return NULL;
    g_variant_get_child(reply, 0, "&o", &path);
    job = g_path_get_basename(path);
    if (pipes && pb_connection_get_host(broker) && !carry_streams(broker, job, pipes, error))
        return NULL;
    return g_steal_pointer(&job);
}
