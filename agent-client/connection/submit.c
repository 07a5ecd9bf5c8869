#include "agent-client/connection/submit.h"

#include "agent-client/connection/relay.h"
#include "base/write.h"

#include <fcntl.h>
#include <glib-unix.h>

typedef struct {
    PbConnection *broker;
    char *job;
    int ends[3];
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

static gpointer send_input(gpointer data)
{
    Stream *stream = data;
    g_autofree char *buffer = g_malloc(PB_RELAY_CHUNK_BYTES);
    gboolean open = TRUE;

    while (open) {
        const gssize count = read(stream->ends[STDIN_FILENO], buffer, PB_RELAY_CHUNK_BYTES);
        GVariant *bytes = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, buffer, MAX(count, 0), 1);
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
        if (!g_atomic_int_get(&stream->input_sent))
            stream->pipes.on_cut_input();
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

static gboolean carry_streams(PbConnection *broker, const char *job, PbLivePipes *pipes,
                              GError **error)
{
    static const GThreadFunc CARRIERS[] = {send_input, receive_stdout, receive_stderr};
    Stream *stream = g_atomic_rc_box_new0(Stream);
    int which = 0;
    int ends[2];

    stream->broker = pb_connection_ref(broker);
    stream->job = g_strdup(job);
    stream->pipes = *pipes;
    for (; which < 3 && g_unix_open_pipe(ends, FD_CLOEXEC, error); which++) {
        (void)fcntl(ends[0], F_SETPIPE_SZ, PB_RELAY_CHUNK_BYTES);
        pipes->fds[which] = ends[which == STDIN_FILENO];
        stream->ends[which] = ends[which != STDIN_FILENO];
        g_thread_unref(g_thread_new("relay", CARRIERS[which], g_atomic_rc_box_acquire(stream)));
    }
    g_atomic_rc_box_release_full(stream, clear_stream);
    return which == 3;
}

static void take_pipes(GVariant *reply, GUnixFDList *descriptors, PbLivePipes *pipes)
{
    for (gsize i = 0; i < G_N_ELEMENTS(pipes->fds); i++) {
        gint32 handle;

        g_variant_get_child(reply, i + 1, "h", &handle);
        pipes->fds[i] = g_unix_fd_list_get(descriptors, handle, NULL);
    }
}

char *pb_submit_request(PbConnection *broker, const char *request, PbLivePipes *pipes,
                        GError **error)
{
    const gboolean relayed = pipes && pb_connection_get_host(broker);
    g_autoptr(GUnixFDList) descriptors = NULL;
    const PbMethodCall call = {NULL, pipes ? "Stream" : "Submit", g_variant_new("(s)", request),
                               pipes ? "(ohhh)" : "(o)", .descriptors = &descriptors};
    g_autoptr(GVariant) reply =
        relayed ? pb_connection_call_relay(broker, "Open", call.arguments, "(o)", error)
                : pb_connection_call(broker, &call, error);
    g_autofree char *job = NULL;
    const char *path;

    if (!reply)
        return NULL;
    g_variant_get_child(reply, 0, "&o", &path);
    job = g_path_get_basename(path);
    if (relayed && !carry_streams(broker, job, pipes, error))
        return NULL;
    if (pipes && !relayed)
        take_pipes(reply, descriptors, pipes);
    return g_steal_pointer(&job);
}
