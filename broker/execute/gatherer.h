/* Keeps what steps write to a pipe, on its way to a value. It trusts none of it, and counts it
 * against the limits of a value and of the job's values. */
#pragma once

#include "plan/language/values.h"

typedef struct PbGatherer PbGatherer;

/* Called at most once, from the main loop, when a limit is passed. */
typedef void (*PbGathererHandler)(const GError *error, gpointer data);

/* Takes both `ends` of a pipe. Steps may write to the second until the gatherer is freed. */
PbGatherer *pb_gatherer_new(const int ends[2], PbValues *values, PbGathererHandler overflowed,
                            gpointer data, GError **error);

/* Fetches the last of what has been written, and then calls `done`, perhaps at once. */
void pb_gatherer_drain(PbGatherer *gatherer, GSourceOnceFunc done, gpointer data);

/* After that, all that has been written, which then no longer counts. NULL past a limit. */
GString *pb_gatherer_take(PbGatherer *gatherer, GError **error);

void pb_gatherer_free(PbGatherer *gatherer);
