#include "execute/copier.h"

#include "build-config.h"
#include "common/cleanup.h"
#include "common/image.h"
#include "spawn/channel.h"
#include "spawn/sealed-file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define COPY_HELPER PB_PKGLIBEXECDIR "/copy-helper"

struct PbCopier {
    PbEscalator escalator;
    GHashTable *helpers; /* PbChannel, by the account's name */
};

/* On the stack of the thread that waits for it. */
typedef struct {
    PbCopier *copier;
    const PbCopierRun *run;
    int answer;
    GAsyncQueue *ended;
    PbChannel *channel;
    GSource *patience;
    gboolean succeeded;
} Attempt;

PbCopier *pb_copier_new(PbEscalator escalator)
{
    const PbCopier copier = {escalator, g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                              (GDestroyNotify)pb_channel_free)};

    return g_memdup2(&copier, sizeof copier);
}

void pb_copier_free(PbCopier *copier)
{
    g_hash_table_unref(copier->helpers);
    g_free(copier);
}

static void conclude(Attempt *attempt)
{
    g_autoptr(GAsyncQueue) ended = g_async_queue_ref(attempt->ended);

    g_clear_pointer(&attempt->channel, pb_channel_free);
    g_source_destroy(attempt->patience);
    g_source_unref(attempt->patience);
    if (!attempt->succeeded)
        g_hash_table_remove(attempt->copier->helpers, attempt->run->user);
    g_async_queue_push(ended, attempt);
}

static void on_message(PbWireMessage *message, gpointer data)
{
    Attempt *attempt = data;

    if (message && message->header.type == PB_WIRE_STARTED)
        return;
    attempt->succeeded =
        message && message->header.type == PB_WIRE_ENDED && message->header.value == 0;
    conclude(attempt);
}

static gboolean give_up(gpointer data)
{
    Attempt *attempt = data;
    const PbWireMessage stop = pb_wire_message(PB_WIRE_STOP, 0, 0);

    pb_channel_send(attempt->channel, &stop);
    conclude(attempt);
    return G_SOURCE_REMOVE;
}

static PbChannel *reach_helper(PbCopier *copier, const PbCopierRun *run)
{
    const char *const argv[] = {"step-helper", "--user", run->user, "--shared", NULL};
    PbChannel *helper = g_hash_table_lookup(copier->helpers, run->user);

    if (!helper && (helper = pb_channel_spawn(copier->escalator, argv, NULL)))
        g_hash_table_insert(copier->helpers, g_strdup(run->user), helper);
    return helper ? pb_channel_fork(helper, run->uid, NULL) : NULL;
}

static int write_spec(const char *const *arguments)
{
    /* The directory, the search path, no variable, and the program. */
    static const char START[] = "/\0/\0\0" COPY_HELPER;
    g_autoptr(GString) spec = g_string_new_len(START, sizeof START);

    for (; *arguments; arguments++)
        g_string_append_len(spec, *arguments, (gssize)strlen(*arguments) + 1);
    return pb_sealed_file_new(spec->str, spec->len, NULL);
}

static void launch(gpointer data)
{
    Attempt *attempt = data;
    const PbCopierRun *run = attempt->run;
    g_autoptr(GSource) cancelled = g_cancellable_source_new(run->cancellable);
    pb_autofd int spec = write_spec(run->arguments);
    pb_autofd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    PbWireMessage message = pb_wire_message(PB_WIRE_START, 0, 0);

    attempt->patience = g_timeout_source_new(PB_COPIER_SECONDS * 1000);
    attempt->channel = spec < 0 || null < 0 ? NULL : reach_helper(attempt->copier, run);
    if (!attempt->channel) {
        conclude(attempt);
        return;
    }
    g_source_set_dummy_callback(cancelled);
    g_source_add_child_source(attempt->patience, cancelled);
    g_source_set_callback(attempt->patience, give_up, attempt, NULL);
    g_source_attach(attempt->patience, NULL);
    message.header.uid = run->uid;
    message.header.milliseconds = PB_COPIER_SECONDS * 1000;
    message.fds[PB_SLOT_STDIN] = fileno(run->orders);
    message.fds[PB_SLOT_STDOUT] = attempt->answer;
    message.fds[PB_SLOT_STDERR] = null;
    message.fds[PB_SLOT_SPEC] = spec;
    pb_channel_send(attempt->channel, &message);
    pb_channel_listen(attempt->channel, on_message, attempt);
}

FILE *pb_copier_begin_orders(void)
{
    pb_autofd int fd = memfd_create("orders", MFD_CLOEXEC);
    FILE *orders = fd < 0 ? NULL : fdopen(fd, "w");

    if (orders)
        pb_fd_steal(&fd);
    return orders;
}

/* The helper's account can take it over. So it never has a file of the store, but one in memory
 * that cannot grow, and that is sealed before anything reads it. */
static GBytes *await_answer(PbCopier *copier, const PbCopierRun *run)
{
    pb_autofd int answer = memfd_create("answer", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    Attempt attempt = {copier, run, answer, ended};

    if (ftruncate(answer, (off_t)run->content_bytes + PB_IMAGE_SPARE_BYTES) < 0 ||
        fcntl(answer, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return NULL;
    g_timeout_add_once(0, launch, &attempt);
    g_async_queue_pop(ended);
    if (!attempt.succeeded || fcntl(answer, F_ADD_SEALS, F_SEAL_WRITE) < 0)
        return NULL;

    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(answer, FALSE, NULL);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

GBytes *pb_copier_run(PbCopier *copier, const PbCopierRun *run)
{
    GBytes *answer = NULL;

    pb_image_write(run->orders, &(PbImageItem){0});
    if (fflush(run->orders) == 0 && !ferror(run->orders) &&
        !g_cancellable_is_cancelled(run->cancellable))
        answer = await_answer(copier, run);
    (void)fclose(run->orders);
    return answer;
}
