/* Which jobs History is asked for. It trusts neither the caller's filter nor the shape of a result,
 * and does not decide whose jobs a caller may see. Pure. */
#pragma once

#include <json-glib/json-glib.h>

enum {
    PB_MAX_HISTORY_JOBS = 10000,
};

typedef struct PbSelection PbSelection;

PbSelection *pb_selection_parse(const char *filter, GError **error);
void pb_selection_free(PbSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbSelection, pb_selection_free)

/* In seconds since 1970. No older job is wanted. */
gint64 pb_selection_get_since(const PbSelection *selection);
guint pb_selection_get_limit(const PbSelection *selection);

/* By its user, state and paths. */
gboolean pb_selection_takes(const PbSelection *selection, JsonObject *result);
