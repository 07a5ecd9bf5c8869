/* The one walk from a plan to its rows. All that changes what runs is in them, and all that a
 * requester wrote stands quoted or escaped, within one row. */
#pragma once

#include "plan/bound/plan.h"
#include "plan/show/rows.h"

typedef enum {
    PB_RENDER_WHOLE,
    PB_RENDER_TEXT_AS_HASH, /* for the audit: input and file text as size and hash */
} PbRenderMode;

/* How a dialog wants its rows. It cannot indent, so each heading names its steps. */
typedef struct {
    const gboolean *shown;    /* for each step; the others are named as allowed by policy */
    const PbAccount *account; /* these two go without saying on a step; this one may be NULL */
    const char *directory;
    guint most_rows; /* the walk may stop once there are more */
} PbBrief;

/* Warnings come first. */
PbRows *pb_outline_plan(const PbPlan *plan, PbRenderMode mode);
PbRows *pb_outline_briefly(const PbPlan *plan, const PbBrief *brief);

/* The directory that every command runs in, or NULL. */
const char *pb_outline_find_shared_directory(const PbPlan *plan);

/* Whether `steps`, which has an entry for each step, selects any beneath `flow`. */
gboolean pb_outline_selects(const gboolean *steps, const PbFlow *flow);
