/* The plans of sudoedit: one fetches a file into the caller's copy, and one writes that back. Pure.
 */
#pragma once

#include <json-glib/json-glib.h>

typedef struct {
    char *path;
    char *copy;
    gboolean is_public; /* everyone can read it, so the broker shows a diff by itself */
    gboolean may_be_absent;
    GBytes *before;
    GBytes *after;
} PbRevision;

/* The content goes into the copy, and so not into the job's kept output. */
JsonObject *pb_revision_plan_fetch(const PbRevision *revision, const char *identity);

/* The approver sees what changes, unless no plan can hold that: `is_shown` says which. */
JsonObject *pb_revision_plan_store(const PbRevision *revision, const char *identity,
                                   gboolean *is_shown);
