#include "agent-client/connection/submit.h"

#include "agent-client/connection/kept.h"
#include "agent-client/request/pack.h"
#include "agent-client/terminal/pump.h"

#include <fcntl.h>
#include <glib-unix.h>

typedef struct {
    PbConnection *broker;
    char *job;
    int ends[3];
    int input_sent;
    int *input_cut;
} Stream;

static void clear_stream(gpointer data)
{
    Stream *stream = data;

    pb_broker_free(stream->broker);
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
        g_autoptr(GVariant) reply = pb_broker_call_relay(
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
        g_autoptr(GVariant) reply =
            pb_broker_call_relay(stream->broker, "Read", g_variant_new("(u)", which), "(ay)", NULL);
        g_autoptr(GVariant) bytes = reply ? g_variant_get_child_value(reply, 0) : NULL;
        const gsize length = bytes ? g_variant_get_size(bytes) : 0;

        if (length == 0)
            return reply != NULL;
        /* Without a reader the rest is still fetched, or the relay's pipe would stall the step. */
        (void)pb_pump_write(output->fd, g_variant_get_data(bytes), length);
        output->offset += length;
    }
}

static gpointer receive(Stream *stream, int which, const char *name)
{
    PbKeptCopy output = {name, stream->ends[which]};
    JsonObject *result = NULL;

    if (!copy_from_relay(stream, which, &output)) {
        if (!g_atomic_int_get(&stream->input_sent))
            g_atomic_int_set(stream->input_cut, TRUE);
        result = pb_kept_follow(stream->broker, stream->job, &output, 1, NULL);
    }
    g_clear_pointer(&result, json_object_unref);
    return leave(stream, which);
}

static gpointer receive_stdout(gpointer data)
{
    return receive(data, STDOUT_FILENO, "stdout");
}

static gpointer receive_stderr(gpointer data)
{
    return receive(data, STDERR_FILENO, "stderr");
}

gboolean pb_stream_connect(PbConnection *broker, const char *job, int pipes[3], int *input_cut,
                           GError **error)
{
    static const GThreadFunc CARRIERS[] = {send_input, receive_stdout, receive_stderr};
    Stream *stream = g_atomic_rc_box_new0(Stream);
    int which = 0;
    int ends[2];

    stream->broker = pb_broker_ref(broker);
    stream->job = g_strdup(job);
    stream->input_cut = input_cut;
    for (; which < 3 && g_unix_open_pipe(ends, FD_CLOEXEC, error); which++) {
        (void)fcntl(ends[0], F_SETPIPE_SZ, PB_RELAY_CHUNK_BYTES);
        pipes[which] = ends[which == STDIN_FILENO];
        stream->ends[which] = ends[which != STDIN_FILENO];
        g_thread_unref(g_thread_new("relay", CARRIERS[which], g_atomic_rc_box_acquire(stream)));
    }
    g_atomic_rc_box_release_full(stream, clear_stream);
    return which == 3;
}
