/* A cursor says how far things had come when a reply was made. The broker keeps nothing for it, and
 * one that it did not make is behind in everything. */
#pragma once

#include "job/job.h"

typedef enum {
    PB_LAG_NONE,
    PB_LAG_PROGRESS, /* in one of the topics that were asked for */
    PB_LAG_STATE,
} PbLag;

/* `job` is NULL for one that has gone. */
char *pb_cursor_for_job(const PbJob *job);
PbLag pb_cursor_measure_lag(const char *cursor, const PbJob *job, PbTopics topics);

/* `jobs` are the PbJob that wait and that one caller sees, so it tells nothing of any other. */
char *pb_cursor_for_pending(const GPtrArray *jobs);
