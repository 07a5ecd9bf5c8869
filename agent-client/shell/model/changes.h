/* What the steps compiled so far may have done to the file system, and what can still be said of a
 * path after that. The world shows the machine as it is before any step. A step counts whether or
 * not it will run and succeed, so an answer of "no doubt" holds on every branch. */
#pragma once

#include "agent-client/shell/model/scope.h"

typedef enum {
    PB_CHANGE_ELSEWHERE, /* no name that a path or a search for a program depends on */
    PB_CHANGE_PACKAGES,  /* what a package manager does to the system's own directories */
    PB_CHANGE_UNKNOWN,   /* anything that its identity may */

    /* These have a path. */
    PB_CHANGE_WRITES, /* a plain file, or a mode */
    PB_CHANGE_MAKES,  /* a directory, with those above it */
    PB_CHANGE_REMOVES,
    PB_CHANGE_MOVES,  /* away from the path */
    PB_CHANGE_COPIES, /* to the path, with the links of `source` */
    PB_CHANGE_LINKS,
} PbChangeKind;

struct PbChange {
    PbChangeKind kind;
    const char *path; /* without links; or only its last name, if its directory is in doubt */
    const char *source;
    gboolean escalated;
    gboolean may_hold_cwd; /* of a directory that is known only at run time */
    const PbChange *older;
};

/* A NULL `path` for a kind that has one makes the change unknown. */
void pb_changes_add(const PbScope *scope, PbChangeKind kind, const char *path, const char *source);

/* For a name that is moved, and is not plainly beneath such a directory. */
void pb_changes_add_outer_move(const PbScope *scope, const char *path);

/* Adds again the changes from `newest` back to `since`, which is left out. */
void pb_changes_replay(const PbScope *scope, const PbChange *newest, const PbChange *since);

/* Follows an absolute path as the kernel would after the steps so far. */
PbTrace pb_changes_trace(const PbScope *scope, const char *path);

/* Whether the changes from `newest` back to `since` take away or replace a name on the way. */
PbDoubt pb_changes_disturb(const PbScope *scope, const PbTrace *trace, const PbChange *newest,
                           const PbChange *since);

/* Whether one of them is seen to give the directory at `real` another path. NULL stands for one
 * that is known only at run time. */
gboolean pb_changes_move(const PbScope *scope, const char *real, const PbChange *newest,
                         const PbChange *since);

/* Whether one of them is seen to remove, move or link anything at all. */
gboolean pb_changes_rearrange(const PbScope *scope, const PbChange *newest, const PbChange *since);

/* Whether one of them is seen to remove or replace what is now a link to a directory. */
gboolean pb_changes_take_link(const PbScope *scope, const PbChange *newest, const PbChange *since);

/* Whether a step after `since` is seen to do anything to the file at `real`. */
gboolean pb_changes_touch(const PbScope *scope, const char *real, const PbChange *since);

/* The same, but for taking it away. */
gboolean pb_changes_put(const PbScope *scope, const char *real, const PbChange *since);

/* Whether an unknown program has run that could have written to the directory at `real`. */
gboolean pb_changes_may_fill(const PbScope *scope, const char *real);

/* Whether a step may have changed the system's own files, without naming them. */
gboolean pb_changes_reach_system(const PbScope *scope);

/* Whether `real` is a directory, if each step so far does what it says. */
gboolean pb_changes_leave_directory(const PbScope *scope, const char *real);

/* What `path` is before any step. In a sandbox, only the workspace can be seen. */
PbPathKind pb_changes_inspect_start(const PbScope *scope, const char *path);
