/* Keeps a stray key or click from approving. A requester can put up a new plan at any moment, so a
 * plan may be approved only once it has been on the screen for a while, and its end has been in
 * view. The while starts over whenever the plan or its window comes to the front. */
#pragma once

#include <gtk/gtk.h>

typedef enum {
    PB_GUARD_UNREAD,
    PB_GUARD_RESTING,
    PB_GUARD_OPEN,
} PbGuardState;

typedef struct PbGuard PbGuard;

/* For one plan, in a `reader` that has not been shown yet. */
PbGuard *pb_guard_new(GtkScrolledWindow *reader, void (*changed)(gpointer data), gpointer data);
void pb_guard_free(PbGuard *guard);

PbGuardState pb_guard_get_state(const PbGuard *guard);
