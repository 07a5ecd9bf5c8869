/* The workspace step. Descriptor 4 is the workspace, which the daemon has locked. Descriptor 3
 * takes one line for each item, in order: "ok" or the word for its fault. */
#pragma once

#include <stdbool.h>

typedef struct {
    int root;
    const char *to;
    char **items; /* ends with NULL; the root alone if none was given */
    bool reports; /* false for that implied root */
    bool failed;
} PbBatch;

/* ACTION, TO ("" when absent) and the items. Returns the exit status. */
int pb_workspace_act(char **arguments);

/* Calls `act` on each item, and reports the fault that it returns. */
void pb_batch_run(PbBatch *batch, int (*act)(const PbBatch *batch, const char *item, void *data),
                  void *data);

/* Whether another of the items takes this one in, so that reading both would repeat it. */
bool pb_batch_covers(const PbBatch *batch, const char *item);

/* Says on standard error what became of a path. Bytes that could steer a terminal become "?". */
void pb_batch_warn(const char *what, const char *path, int fault);

/* The actions. */
void pb_workspace_list(PbBatch *batch);
void pb_workspace_zip(PbBatch *batch);
void pb_workspace_mkdir(PbBatch *batch);
void pb_workspace_rename(PbBatch *batch);
void pb_workspace_move(PbBatch *batch);
void pb_workspace_delete(PbBatch *batch);
