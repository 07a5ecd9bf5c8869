/* A plan as it is shown: a list of typed rows, each a few spans of text with a role. The text and
 * its digest, the dialog and a client's colours are all made from rows, so nothing has to read a
 * rendering back. Plain data: this knows no plan. */
#pragma once

#include <json-glib/json-glib.h>

typedef enum {
    PB_ROW_HEADING, /* says how the steps beneath it run */
    PB_ROW_STEP,
    PB_ROW_DETAIL, /* of the step above it */
    PB_ROW_INPUT,  /* a line of the text that a step gets or writes */
    PB_ROW_WARNING,
} PbRowKind;

typedef enum {
    PB_SPAN_TEXT,
    PB_SPAN_NUMBER,
    PB_SPAN_ROOT, /* these two are identities */
    PB_SPAN_USER,
    PB_SPAN_FLAGS,
    PB_SPAN_MARK, /* begins an input line */
    PB_SPAN_REMOVED,
    PB_SPAN_ADDED,
    PB_SPAN_NOTE, /* the broker's words about a text */
} PbSpanRole;

typedef struct {
    PbRowKind kind;
    guint depth;      /* how many headings it stands under */
    guint indent;     /* in the text, in spaces */
    guint first_step; /* the steps that it is about, counted from 0 */
    guint end_step;
} PbRow;

typedef struct {
    PbSpanRole role;
    const char *text;
} PbSpan;

typedef struct PbRows PbRows;

PbRows *pb_rows_new(void);
void pb_rows_free(PbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbRows, pb_rows_free)

/* A span goes to the end of the last row. What the getters gave before is then stale. */
void pb_rows_add(PbRows *rows, PbRow row);
void pb_rows_add_span(PbRows *rows, PbSpanRole role, const char *text);

guint pb_rows_count(const PbRows *rows);
const PbRow *pb_rows_get(const PbRows *rows, guint index);
guint pb_rows_count_spans(const PbRows *rows, guint index);
PbSpan pb_rows_get_span(const PbRows *rows, guint index, guint span);

/* A row's spans, with a space between them. */
char *pb_rows_get_line(const PbRows *rows, guint index);

/* Every row but the warnings, as indented lines: the text that the digest is of. */
char *pb_rows_to_text(const PbRows *rows);
GStrv pb_rows_to_warnings(const PbRows *rows);

/* A preview's member "rows", or NULL if that would be longer than `most_bytes`. */
char *pb_rows_to_json(const PbRows *rows, gsize most_bytes);

/* The rows of a preview, whose spans are then as trustworthy as it is. One without rows gives its
 * warnings, and each line of its text as a plain detail. */
PbRows *pb_rows_from_preview(JsonObject *preview);
