#include "agent-client/mcp/server.h"

#include "agent-client/mcp/protocol.h"
#include "agent-client/mcp/work.h"
#include "base/write.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <malloc.h>
#include <pthread.h>

enum {
    MAX_CALLS = 64,
    /* Of all calls under way. A small one, such as cancel, is served all the same. */
    MAX_HELD_BYTES = PB_MCP_MAX_LINE_BYTES,
    SMALL_CALL_BYTES = 16 * 1024,
    STACK_BYTES = 1024 * 1024,
    READ_BYTES = 64 * 1024,
    PROGRESS_MILLISECONDS = 1000,
    /* An unchanged status is repeated now and then, since clients take it as a sign of life. */
    TICKS_BETWEEN_REPEATS = 5,
    ANSWER_MICROSECONDS = (PB_MCP_MAX_WAIT_SECONDS + 3) * G_USEC_PER_SEC,
    /* Both from the end of the input */
    HURRY_MILLISECONDS = 1000,
    LEAVE_MILLISECONDS = 5000,
};

typedef struct {
    PbMcpSession session;
    PbMcpWorkshop *workshop;
    GMainLoop *loop;
    GString *line;
    GPtrArray *calls;
    gsize held_bytes; /* the sum of the calls' `bytes` */
    int input, output;
    gboolean input_ended;
} Server;

/* The replies to one line. They are sent when the last reference goes. */
typedef struct {
    Server *server;
    gboolean is_batch;
    GPtrArray *texts;
} Replies;

typedef struct {
    Server *server;
    PbMcpMessage *message;
    Replies *replies; /* NULL once the client has its answer, or wants none */
    GCancellable *cancelled;
    gint64 began;
    gsize bytes; /* its share of the line that it came in */
    guint ticks;
    char *reported;
    GMutex lock;
    char *status; /* under `lock` */
    PbMcpAnswer answer;
} Call;

static void send_line(Server *server, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    if (pb_write_all(server->output, line, strlen(line)) != 0)
        g_main_loop_quit(server->loop);
}

static void send_replies(gpointer data)
{
    Replies *replies = data;

    if (replies->texts->len > 0) {
        g_autofree char *joined = g_strjoinv(",", (char **)replies->texts->pdata);
        g_autofree char *batch = replies->is_batch ? g_strconcat("[", joined, "]", NULL) : NULL;

        send_line(replies->server, batch ? batch : joined);
    }
    g_ptr_array_unref(replies->texts);
}

/* Takes `reply`, which is NULL for none. */
static void conclude(Call *call, char *reply)
{
    if (call->replies && reply)
        g_ptr_array_add(call->replies->texts, g_steal_pointer(&reply));
    if (call->replies)
        g_rc_box_release_full(g_steal_pointer(&call->replies), send_replies);
    g_free(reply);
}

static gboolean finish_call(gpointer data)
{
    Call *call = data;
    Server *server = call->server;

    conclude(call, pb_mcp_write_result(call->message, call->answer.summary->str,
                                       call->answer.structured, call->answer.is_error));
    g_ptr_array_remove(server->calls, call);
    server->held_bytes -= call->bytes;
    pb_mcp_answer_clear(&call->answer);
    pb_mcp_message_free(call->message);
    g_object_unref(call->cancelled);
    g_mutex_clear(&call->lock);
    g_free(call->reported);
    g_free(call->status);
    g_free(call);
    if (server->input_ended && server->calls->len == 0)
        g_main_loop_quit(server->loop);
    return G_SOURCE_REMOVE;
}

static void set_status(gpointer data, const char *status)
{
    Call *call = data;

    g_mutex_lock(&call->lock);
    g_free(call->status);
    call->status = g_strdup(status);
    g_mutex_unlock(&call->lock);
}

static gpointer work_on_call(gpointer data)
{
    Call *call = data;
    const PbMcpWork work = {&call->message->arguments, call->cancelled, set_status, call};

    pb_mcp_work(call->server->workshop, &work, &call->answer);
    g_idle_add_full(G_PRIORITY_DEFAULT, finish_call, call, NULL);
    return NULL;
}

static void start_call(Server *server, PbMcpMessage *message, gsize bytes, Replies *replies)
{
    Call *call = g_new(Call, 1);
    const char *busy = "Too many calls, or too large ones, are under way, so this one did "
                       "nothing. Try again when one has returned.";
    GThread *thread = NULL;

    *call = (Call){server,
                   message,
                   g_rc_box_acquire(replies),
                   g_cancellable_new(),
                   g_get_monotonic_time(),
                   bytes,
                   .status = g_strdup("Asking the broker.")};
    g_mutex_init(&call->lock);
    g_ptr_array_add(server->calls, call);
    server->held_bytes += bytes;
    if (server->calls->len <= MAX_CALLS &&
        (bytes <= SMALL_CALL_BYTES || server->held_bytes <= MAX_HELD_BYTES))
        thread = g_thread_try_new("call", work_on_call, call, NULL);
    if (thread) {
        g_thread_unref(thread);
    } else {
        pb_mcp_answer_error(&call->answer, busy);
        finish_call(call);
    }
}

static void cancel_call(Server *server, const char *id)
{
    for (guint i = 0; i < server->calls->len; i++) {
        Call *call = server->calls->pdata[i];

        if (call->replies && g_str_equal(call->message->id, id)) {
            g_cancellable_cancel(call->cancelled);
            conclude(call, NULL);
        }
    }
}

static void tend_call(Call *call)
{
    g_autofree char *status = NULL;
    g_autofree char *text = NULL;

    g_mutex_lock(&call->lock);
    status = g_strdup(call->status);
    g_mutex_unlock(&call->lock);
    call->ticks++;
    if (g_get_monotonic_time() - call->began > ANSWER_MICROSECONDS) {
        text =
            g_strdup_printf("The broker has not answered in time. Last known: %s The request may "
                            "still run: call jobs before you send it again.",
                            status);
        conclude(call, pb_mcp_write_result(call->message, text, NULL, TRUE));
    } else if (call->message->progress_token && (g_strcmp0(status, call->reported) != 0 ||
                                                 call->ticks % TICKS_BETWEEN_REPEATS == 0)) {
        text = pb_mcp_write_progress(call->message, call->ticks, status);
        send_line(call->server, text);
        g_free(call->reported);
        call->reported = g_steal_pointer(&status);
    }
}

static gboolean tend_calls(gpointer data)
{
    Server *server = data;

    for (guint i = 0; i < server->calls->len; i++) {
        if (((Call *)server->calls->pdata[i])->replies)
            tend_call(server->calls->pdata[i]);
    }
    return G_SOURCE_CONTINUE;
}

static void handle_line(Server *server)
{
    Replies *replies = g_rc_box_new0(Replies);
    g_autoptr(GPtrArray) messages =
        pb_mcp_read(&server->session, server->line->str, server->line->len, &replies->is_batch);
    const gsize share = server->line->len / MAX(messages->len, 1);

    replies->server = server;
    replies->texts = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (guint i = 0; i < messages->len;) {
        PbMcpMessage *message = messages->pdata[i];

        if (message->kind == PB_MCP_CALL) {
            start_call(server, g_ptr_array_steal_index(messages, i), share, replies);
            continue;
        }
        if (message->kind == PB_MCP_CANCEL)
            cancel_call(server, message->id);
        else
            g_ptr_array_add(replies->texts, g_steal_pointer(&message->reply));
        i++;
    }
    g_rc_box_release_full(replies, send_replies);
    g_string_truncate(server->line, 0);
}

static void hurry(gpointer workshop)
{
    pb_mcp_workshop_hurry(workshop);
}

static gboolean leave(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static gboolean read_input(int fd, GIOCondition condition, gpointer data)
{
    Server *server = data;
    char buffer[READ_BYTES];
    const gssize length = read(fd, buffer, sizeof buffer);

    for (gssize i = 0; i < length; i++) {
        if (buffer[i] == '\n')
            handle_line(server);
        else if (server->line->len <= PB_MCP_MAX_LINE_BYTES)
            g_string_append_c(server->line, buffer[i]);
    }
    if (length > 0 || (length < 0 && (errno == EINTR || errno == EAGAIN)))
        return G_SOURCE_CONTINUE;
    handle_line(server);
    server->input_ended = TRUE;
    g_timeout_add_once(HURRY_MILLISECONDS, hurry, server->workshop);
    g_timeout_add(server->calls->len > 0 ? LEAVE_MILLISECONDS : 0, leave, server->loop);
    return G_SOURCE_REMOVE;
}

/* Nothing else may write to the client, or find a terminal to ask for a password on. */
static gboolean take_streams(Server *server)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    server->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    server->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return null >= 0 && server->input >= 0 && server->output >= 0 &&
           dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 && close(null) == 0;
}

/* By default glibc reserves 8 MiB of stack for each thread and 64 MiB of heap for most, and what
 * one thread has freed is of no use to the next. */
static void make_threads_small(void)
{
    pthread_attr_t attributes;

    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

gboolean pb_mcp_serve(const char *host, GError **error)
{
    /* A thread that is stuck on a silent host may outlive this function. */
    static Server server;

    if (!take_streams(&server))
        return pb_fail(error, PB_ERROR_FAILED, _("cannot use standard input and output: %s"),
                       g_strerror(errno));
    make_threads_small();
    server.workshop = pb_mcp_workshop_new(host);
    server.loop = g_main_loop_new(NULL, FALSE);
    server.line = g_string_new(NULL);
    server.calls = g_ptr_array_new();
    g_unix_fd_add(server.input, G_IO_IN | G_IO_HUP, read_input, &server);
    g_timeout_add(PROGRESS_MILLISECONDS, tend_calls, &server);
    g_main_loop_run(server.loop);
    return TRUE;
}
