/* Keeps a job's copies: it has the files looked at before and after each change, as the account
 * that changes them. The work is done in chores, each in a thread and one after another, so a chore
 * can wait for the helper and the disk. */
#pragma once

#include "execute/copier.h"
#include "plan/bound/effects.h"
#include "store/copies.h"
#include "store/entry.h"

typedef struct PbKeeper PbKeeper;

/* Takes `copies`. `entry` is their job's, and must outlast the keeper. */
PbKeeper *pb_keeper_new(PbCopies *copies, const PbEntry *entry, PbEscalator escalator,
                        guint64 most_bytes);
/* Only once no chore is left. */
void pb_keeper_free(PbKeeper *keeper);

typedef struct {
    GSourceOnceFunc work; /* in a thread */
    GSourceOnceFunc done; /* then on the main loop; the last may free the keeper */
    gpointer data;
    /* On the main loop in place of `work`, if no thread can start. With NULL the chore waits. */
    GSourceOnceFunc instead;
} PbChore;

void pb_keeper_add_chore(PbKeeper *keeper, PbChore model);

/* The rest is for a chore, or for when there is none. */

PbCopies *pb_keeper_get_copies(const PbKeeper *keeper);
PbCopier *pb_keeper_get_copier(const PbKeeper *keeper);

typedef struct {
    const char *user;
    uid_t uid;
    guint step;
    const GPtrArray *spots;    /* PbSpot */
    const char *const *named;  /* for each spot; NULL where that is its own path */
    gboolean is_required;      /* without a whole copy, the change must not be made */
    GCancellable *cancellable; /* or NULL */
    gboolean is_restoring;     /* it creates only what it names */
} PbKeeping;

/* The look before a change, to be closed after it; or NULL if it was cancelled or refused. Where
 * the keeping is required and fails, `refusal` gets a sentence and the change must not be made. */
PbInventory *pb_keeper_open(PbKeeper *keeper, const PbKeeping *keeping, char **refusal);
void pb_keeper_close(PbKeeper *keeper, const PbInventory *before, PbStrays strays);
/* Whether that step, by the looks around it, may have strayed in one of those ways. */
gboolean pb_keeper_doubts(const PbKeeper *keeper, guint step);

/* A look that is not kept. */
PbInventory *pb_keeper_peek(PbKeeper *keeper, const PbKeeping *keeping);

/* Closes the looks that a crash left open, and then the copies. */
void pb_keeper_settle(PbKeeper *keeper);
