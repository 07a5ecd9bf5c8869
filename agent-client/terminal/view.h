/* Lays a plan out for a terminal. It trusts no text that it is given: hidden characters are
 * escaped, no line is wider than the terminal, and a continued line is marked on both sides of the
 * break, so that padding cannot pass for a line of its own. Nothing is ever left out. */
#pragma once

#include "agent-client/connection/preview.h"

typedef enum {
    PB_STYLE_PLAIN,
    PB_STYLE_HEADING,
    PB_STYLE_CLAIM,
    PB_STYLE_WARNING,
    PB_STYLE_DANGER,
    PB_STYLE_USER,
    PB_STYLE_GOOD,
} PbStyle;

typedef struct PbView PbView;

/* `columns` 0 does not wrap. */
PbView *pb_view_new(guint columns, gboolean colour);

/* Wraps and colours where standard output is a terminal. Honours NO_COLOR. */
PbView *pb_view_new_for_stdout(void);
void pb_view_free(PbView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbView, pb_view_free)

void pb_view_add_line(PbView *view, PbStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* One line that keeps its tabs and is not wrapped, for text on which no approval rests. */
void pb_view_add_verbatim(PbView *view, PbStyle style, const char *text);
void pb_view_add_gap(PbView *view);

/* The requester's claims, the warnings, every row, and a line that sums it up. */
void pb_view_add_preview(PbView *view, const PbPreview *preview);

/* Strings without a newline, which `view` owns. */
GPtrArray *pb_view_get_lines(PbView *view);
void pb_view_print(PbView *view);

/* As in "1 h 5 min". */
char *pb_view_format_seconds(gint64 seconds);
