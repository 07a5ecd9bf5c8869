/* A job's changes in words and as diffs, each as far as its viewer could have seen it anyway. It
 * looks up names and runs diff, so it is for a thread. */
#pragma once

#include "resolve/hunks.h"
#include "store/copies.h"

enum {
    PB_MAX_REPORTED_FILES = 1000,
    PB_MAX_REPORTED_DIFF_BYTES = 1024 * 1024, /* of all the hunks together */
};

typedef struct {
    const PbCopies *copies;
    uid_t viewer; /* or PB_EVERYONE */
    gboolean sees_all;
    gboolean is_reversed;   /* it tells of going from after to before */
    gsize diff_bytes;       /* so far */
    PbHunkRoom *hunks_left; /* of the request that it is for, or NULL */
} PbReporter;

/* Whether the viewer may know the file's name, owner and mode. */
gboolean pb_report_may_see(const PbReporter *reporter, const PbDelta *delta);
/* Whether there is anything about it that they may not know. */
gboolean pb_report_withholds(const PbReporter *reporter, const PbDelta *delta);

/* For a file that the viewer may see: "created: file root:root 0644", and the like. `hunks` gets
 * its diff, or NULL. */
char *pb_report_describe(PbReporter *reporter, const PbDelta *delta, char **hunks);

/* Writes the member `name` about a state that the viewer may see, unless there was no such file. */
void pb_report_write_state(GString *out, const char *name, const PbImageItem *state);

/* Sentences, for anybody, on all that an undo would not take back. */
GPtrArray *pb_report_list_caveats(const PbCopies *copies);
