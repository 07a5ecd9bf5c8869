/* The items of one workspace step, and the report on each. */
#pragma once

#include <stdbool.h>

enum {
    PB_BATCH_REPORT_FD = 3,
};

typedef struct {
    int root;
    const char *to;
    char **items; /* ends with NULL; the root alone if none was given */
    bool reports; /* false for that implied root */
    bool failed;
} PbBatch;

/* Calls `act` on each item, and reports the fault that it returns. */
void pb_batch_run(PbBatch *batch, int (*act)(const PbBatch *batch, const char *item, void *data),
                  void *data);

/* Whether another of the items takes this one in, so that reading both would repeat it. */
bool pb_batch_covers(const PbBatch *batch, const char *item);

/* Says on standard error what became of a path. Bytes that could steer a terminal become "?". */
void pb_batch_warn(const char *what, const char *path, int fault);
