#include "execute/gatherer.h"

#include "base/error.h"
#include "plan/language/bounds.h"

#include <glib-unix.h>

enum {
    CHUNK_BYTES = 64 * 1024,
};

struct PbGatherer {
    int ends[2];
    PbValues *values;
    GString *bytes; /* as many are reserved */
    guint watch;
    GError *error;
    PbGathererHandler overflowed;
    gpointer data;
};

static gboolean read_waiting(PbGatherer *gatherer)
{
    char chunk[CHUNK_BYTES];
    gssize count;

    while (!gatherer->error && (count = read(gatherer->ends[0], chunk, sizeof chunk)) > 0) {
        if (gatherer->bytes->len + (gsize)count > PB_MAX_VALUE_BYTES)
            pb_fail(&gatherer->error, PB_ERROR_LIMIT_EXCEEDED, PB_VALUE_TOO_LARGE,
                    PB_MAX_VALUE_BYTES);
        else if (pb_values_reserve(gatherer->values, (gsize)count, &gatherer->error))
            g_string_append_len(gatherer->bytes, chunk, count);
    }
    return !gatherer->error;
}

static gboolean on_written(int fd, GIOCondition condition, gpointer data)
{
    PbGatherer *gatherer = data;

    if (read_waiting(gatherer))
        return G_SOURCE_CONTINUE;
    gatherer->watch = 0;
    gatherer->overflowed(gatherer->error, gatherer->data);
    return G_SOURCE_REMOVE;
}

PbGatherer *pb_gatherer_new(const int ends[2], PbValues *values, PbGathererHandler overflowed,
                            gpointer data)
{
    PbGatherer *gatherer = g_new(PbGatherer, 1);

    g_unix_set_fd_nonblocking(ends[0], TRUE, NULL);
    *gatherer = (PbGatherer){{ends[0], ends[1]},
                             values,
                             g_string_new(NULL),
                             g_unix_fd_add(ends[0], G_IO_IN, on_written, gatherer),
                             NULL,
                             overflowed,
                             data};
    return gatherer;
}

GString *pb_gatherer_take(PbGatherer *gatherer, GError **error)
{
    g_clear_handle_id(&gatherer->watch, g_source_remove);
    if (!read_waiting(gatherer)) {
        g_propagate_error(error, g_error_copy(gatherer->error));
        return NULL;
    }
    pb_values_release(gatherer->values, gatherer->bytes->len);
    return g_steal_pointer(&gatherer->bytes);
}

void pb_gatherer_free(PbGatherer *gatherer)
{
    g_clear_handle_id(&gatherer->watch, g_source_remove);
    if (gatherer->bytes) {
        pb_values_release(gatherer->values, gatherer->bytes->len);
        g_string_free(gatherer->bytes, TRUE);
    }
    close(gatherer->ends[0]);
    close(gatherer->ends[1]);
    g_clear_error(&gatherer->error);
    g_free(gatherer);
}
