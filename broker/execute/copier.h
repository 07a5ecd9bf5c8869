/* Runs the copy helper for a thread, which waits while the main loop talks to the helper. One start
 * of sudo or pkexec serves all the runs of an account. */
#pragma once

#include "spawn/escalator.h"

#include <gio/gio.h>
#include <stdio.h>

enum {
    PB_COPIER_SECONDS = 60, /* for one run */
};

typedef struct PbCopier PbCopier;

/* These two are for the main loop. */
PbCopier *pb_copier_new(PbEscalator escalator);
void pb_copier_free(PbCopier *copier);

typedef struct {
    const char *user;
    uid_t uid;
    const char *const *arguments;
    FILE *orders;              /* from pb_copier_begin_orders(); the run ends and closes it */
    guint64 content_bytes;     /* the most that the answer may hold */
    GCancellable *cancellable; /* or NULL */
} PbCopierRun;

/* A file in memory for pb_image_write(), or NULL. */
FILE *pb_copier_begin_orders(void);

/* The helper's answer, or NULL if it failed, ran out of time or was cancelled. */
GBytes *pb_copier_run(PbCopier *copier, const PbCopierRun *run);
