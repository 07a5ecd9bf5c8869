/* One item of a list that a person reads. Plain data, whose texts are fit to show and may be NULL.
 */
#pragma once

#include "agent-client/connection/snapshot.h"
#include "plan/show/rows.h"

typedef enum {
    PB_LINE_TITLE,
    PB_LINE_CLAIM,
    PB_LINE_WARNING,
    PB_LINE_FLAG, /* says what one means */
    PB_LINE_SECTION,
    PB_LINE_HEADING, /* these four are a preview's kinds of row */
    PB_LINE_STEP,
    PB_LINE_DETAIL,
    PB_LINE_INPUT,
    PB_LINE_END,
} PbLineKind;

typedef struct {
    char *mark; /* a step's number, or the sign before a line of text */
    char *root; /* these two are identities */
    char *identity;
    char *flags;
    char *note; /* the broker's words */
    char *text;
    PbLineKind kind;
    PbSpanRole role; /* of `text` */
    guint depth;
    guint step;          /* from 1, or 0 */
    gboolean is_prose;   /* `text` is the broker's sentence, and no command or file */
    gboolean is_beneath; /* it belongs to the step above it */
    gboolean needs_answer;
    gboolean goes_on; /* `text` continues in the next line */
    gboolean has_outcome;
    PbStepState state;
    int status; /* the exit code or the signal */
} PbLineData;

#define PB_TYPE_LINE (pb_line_get_type())
G_DECLARE_FINAL_TYPE(PbLine, pb_line, PB, LINE, GObject)

/* Takes the texts. */
PbLine *pb_line_new(const PbLineData *data);
const PbLineData *pb_line_get(const PbLine *line);

/* Emits "changed" if the line's step has moved on. */
void pb_line_follow(PbLine *line, const PbSnapshot *job);
