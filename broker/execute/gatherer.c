#include "execute/gatherer.h"

#include "base/error.h"
#include "execute/tap.h"
#include "plan/language/bounds.h"

#include <unistd.h>

struct PbGatherer {
    PbTap *tap;
    PbValues *values;
    GString *bytes; /* as many are reserved */
    GError *error;
    PbGathererHandler overflowed;
    gpointer data;
};

static void on_written(int basin, gsize count, gpointer data)
{
    PbGatherer *gatherer = data;
    const gsize length = gatherer->bytes->len;

    if (gatherer->error)
        return;
    if (length + count > PB_MAX_VALUE_BYTES) {
        pb_fail(&gatherer->error, PB_ERROR_LIMIT_EXCEEDED, PB_VALUE_TOO_LARGE, PB_MAX_VALUE_BYTES);
    } else if (pb_values_reserve(gatherer->values, count, &gatherer->error)) {
        g_string_set_size(gatherer->bytes, length + count);
        if (read(basin, gatherer->bytes->str + length, count) != (gssize)count)
            pb_fail(&gatherer->error, PB_ERROR_LIMIT_EXCEEDED, "part of its output was lost");
    }
    if (gatherer->error) {
        pb_tap_set_open(gatherer->tap, FALSE);
        gatherer->overflowed(gatherer->error, gatherer->data);
    }
}

PbGatherer *pb_gatherer_new(const int ends[2], PbValues *values, PbGathererHandler overflowed,
                            gpointer data, GError **error)
{
    g_autofree PbGatherer *gatherer = g_new(PbGatherer, 1);
    PbTap *tap = pb_tap_new(ends, on_written, gatherer, error);

    if (!tap)
        return NULL;
    *gatherer = (PbGatherer){tap, values, g_string_new(NULL), NULL, overflowed, data};
    return g_steal_pointer(&gatherer);
}

void pb_gatherer_drain(PbGatherer *gatherer, GSourceOnceFunc done, gpointer data)
{
    pb_tap_drain(gatherer->tap, done, data);
}

GString *pb_gatherer_take(PbGatherer *gatherer, GError **error)
{
    if (gatherer->error) {
        g_propagate_error(error, g_error_copy(gatherer->error));
        return NULL;
    }
    if (pb_tap_has_given_up(gatherer->tap)) {
        pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                "a process in the background holds on to the output; send its own elsewhere");
        return NULL;
    }
    pb_values_release(gatherer->values, gatherer->bytes->len);
    return g_steal_pointer(&gatherer->bytes);
}

void pb_gatherer_free(PbGatherer *gatherer)
{
    pb_tap_free(gatherer->tap);
    if (gatherer->bytes) {
        pb_values_release(gatherer->values, gatherer->bytes->len);
        g_string_free(gatherer->bytes, TRUE);
    }
    g_clear_error(&gatherer->error);
    g_free(gatherer);
}
