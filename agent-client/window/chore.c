#include "agent-client/window/chore.h"

static void finish(gpointer data)
{
    g_autofree PbChore *chore = data;

    if (!g_cancellable_is_cancelled(chore->cancellable))
        chore->kind->done(chore);
    if (chore->kind->clear)
        chore->kind->clear(chore);
    g_clear_error(&chore->error);
    g_object_unref(chore->cancellable);
    pb_connection_unref(chore->broker);
}

static gpointer work(gpointer data)
{
    PbChore *chore = data;

    chore->kind->work(chore);
    g_timeout_add_once(0, finish, chore);
    return NULL;
}

void pb_chore_start(PbChore *chore, const PbChoreKind *kind, PbConnection *broker,
                    GCancellable *cancellable)
{
    *chore = (PbChore){kind, pb_connection_ref(broker), g_object_ref(cancellable)};
    g_thread_unref(g_thread_new("chore", work, chore));
}
