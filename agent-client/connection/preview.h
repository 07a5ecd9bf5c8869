/* A plan as the broker would show it, and what policy says of it. Plain data, whose strings belong
 * to it and are empty where the broker gave none. A decision that this release does not know counts
 * as a denial. */
#pragma once

#include "base/states.h"
#include "plan/show/rows.h"

typedef struct {
    const char *user;
    GStrv flags;
} PbStepPreview;

/* What polkit says about one action, for a step, a file, or else the plan's text and values. */
typedef struct {
    int step;         /* or 0 */
    const char *path; /* or NULL */
    char *action;
    PbDecision decision;
    gboolean granted; /* a grant in force reaches it */
} PbActionPreview;

typedef struct {
    JsonObject *json;
    PbRows *rows;
    gboolean may_ask_again;
    gboolean wants_terminal; /* one of its programs does */
    gboolean needs_terminal; /* and not only for a question that may not come */
    const char *label;       /* these two are the requester's claims */
    const char *reason;
    const char *parent;
    const char *requester;
    guint requester_uid;
    int requester_pid;
    gint64 timeout;
    PbDecision decision;
    const char *grant; /* by which that is "allow" */
    gboolean is_grant; /* it asks for one */
    PbStepPreview *steps;
    guint step_count;
    GArray *actions; /* of PbActionPreview */
} PbPreview;

PbPreview *pb_preview_parse(const char *json, GError **error);
void pb_preview_free(PbPreview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPreview, pb_preview_free)
