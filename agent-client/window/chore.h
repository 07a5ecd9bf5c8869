/* Calls to the broker block, some until a password is typed, so each has a thread of its own. */
#pragma once

#include "agent-client/connection/connection.h"

typedef struct PbChore PbChore;

typedef struct {
    void (*work)(PbChore *chore); /* in the thread */
    /* In the main loop, unless the chore was cancelled: its owner may be gone by then. */
    void (*done)(PbChore *chore);
    void (*clear)(PbChore *chore); /* in the main loop, at last; may be NULL */
} PbChoreKind;

/* The first member of a struct from g_malloc(), which pb_chore_start() takes. */
struct PbChore {
    const PbChoreKind *kind;
    PbConnection *broker;
    GCancellable *cancellable;
    GError *error;
};

void pb_chore_start(PbChore *chore, const PbChoreKind *kind, PbConnection *broker,
                    GCancellable *cancellable);
