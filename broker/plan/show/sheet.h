/* What the parts of an outline write on: its rows so far, and how they are wanted. */
#pragma once

#include "plan/bound/plan.h"
#include "plan/show/formula.h"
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
    guint most_rows;        /* the walk may stop once there are more */
    gboolean without_diffs; /* each text is shown whole instead */
} PbBrief;

/* What a step has done so far. */
typedef struct {
    guint runs; /* the one in progress included */
    int status; /* of the last */
    gboolean is_running;
} PbPast;

/* What is put before a running plan, when it is shown again. */
typedef struct {
    const PbPlan *filled;
    guint question;        /* its number, or 0 where nobody is asked */
    const PbPast *pasts;   /* for each step of the whole plan */
    gboolean stands_alone; /* the whole plan is left out */
    GPtrArray *strays;     /* PbFlow: what has run with other values than those expected; or NULL */
    /* PbDiff, where the question is about files that have changed since the last; or NULL */
    const GPtrArray *renewed;
} PbSequel;

typedef struct {
    const PbPlan *plan;
    const PbSequel *sequel; /* or NULL */
    PbRenderMode mode;
    gboolean is_brief;
    PbBrief brief;
    PbTextStyle style;
    PbRows *rows;
    GString *span; /* the one being written */
    guint umask;   /* goes without saying on a step or file */
} PbSheet;

gboolean pb_sheet_is_full(const PbSheet *sheet);

/* A row about the steps from `first` to before `end`. */
PbRow pb_sheet_place(PbRowKind kind, guint first, guint end, guint depth);

/* These add the span that has been written: to the last row, and as a new one. */
void pb_sheet_end_span(const PbSheet *sheet, PbSpanRole role);
void pb_sheet_end_row(const PbSheet *sheet, PbRow row, PbSpanRole role);

/* For an expression that no program gets as an argument, and that so may hold a secret. */
PbSpelling pb_sheet_spell_privately(const PbSheet *sheet);

/* What is said of a step, file or text that holds a value. May be empty. */
const char *pb_sheet_name_use(const PbSheet *sheet, const PbFlow *flow);

/* One line of a text or a diff, after the mark for its role. */
void pb_sheet_add_line(const PbSheet *sheet, PbRow row, const char *line, gsize length,
                       PbSpanRole role);

/* The rows of the text that `node` gives as input, prints or writes, if it has one. */
void pb_sheet_add_text(const PbSheet *sheet, PbRow row, const PbNode *node);
