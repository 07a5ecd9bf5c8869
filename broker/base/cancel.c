#include "base/cancel.h"

static void pass_on(GCancellable *cause, gpointer effect)
{
    g_cancellable_cancel(effect);
}

gulong pb_cancel_link(GCancellable *cause, GCancellable *effect)
{
    return g_cancellable_connect(cause, G_CALLBACK(pass_on), effect, NULL);
}
