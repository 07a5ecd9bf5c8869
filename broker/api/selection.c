#include "api/selection.h"

#include "base/lookup.h"
#include "base/scan.h"
#include "base/states.h"
#include "plan/language/compile.h"
#include "plan/language/member.h"

#include <string.h>

struct PbSelection {
    JsonNode *filter; /* which owns the strings below */
    const char **paths;
    const char **states;
    const char *user;
    guint64 since;
    guint64 limit;
};

static gboolean read_filter(PbSelection *selection, GError **error)
{
    PbMembers members;

    if (!pb_members_open(&members, selection->filter, "", error) ||
        !pb_members_expect(&members, "", "paths states user since limit") ||
        !pb_members_get_words(&members, "paths", PB_STRING_PATH, &selection->paths) ||
        !pb_members_get_words(&members, "states", PB_STRING_PATH, &selection->states))
        return FALSE;
    for (gsize i = 0; selection->states && selection->states[i]; i++) {
        if (!g_strv_contains(PB_JOB_STATE_NAMES, selection->states[i]))
            return pb_refuse_choice(error, "", "states", "state", selection->states[i],
                                    PB_JOB_STATE_NAMES);
    }
    return pb_members_get_string(&members, "user", PB_STRING_TEXT, &selection->user) &&
           pb_members_get_number(&members, "since", 0, G_MAXINT64, &selection->since) &&
           pb_members_get_number(&members, "limit", 1, PB_MAX_HISTORY_JOBS, &selection->limit);
}

PbSelection *pb_selection_parse(const char *filter, GError **error)
{
    g_autoptr(PbSelection) selection = g_new0(PbSelection, 1);

    selection->limit = PB_MAX_HISTORY_JOBS;
    selection->filter = pb_scan_json(filter, strlen(filter), error);
    return selection->filter && read_filter(selection, error) ? g_steal_pointer(&selection) : NULL;
}

void pb_selection_free(PbSelection *selection)
{
    g_clear_pointer(&selection->filter, json_node_unref);
    g_free(selection->paths);
    g_free(selection->states);
    g_free(selection);
}

gint64 pb_selection_get_since(const PbSelection *selection)
{
    return (gint64)selection->since;
}

guint pb_selection_get_limit(const PbSelection *selection)
{
    return (guint)selection->limit;
}

static gboolean has_path(JsonObject *result, const char *const *wanted)
{
    g_auto(GStrv) files = pb_lookup_strings(pb_lookup_object(result, "changes"), "files");

    for (gsize i = 0; files[i]; i++) {
        const gboolean stands_for_more = g_str_has_suffix(files[i], "/");

        if (stands_for_more && files[i][1])
            *strrchr(files[i], '/') = '\0';
        for (gsize j = 0; wanted[j]; j++) {
            if (pb_path_is_within(files[i], wanted[j]) ||
                (stands_for_more && pb_path_is_within(wanted[j], files[i])))
                return TRUE;
        }
    }
    return FALSE;
}

gboolean pb_selection_takes(const PbSelection *selection, JsonObject *result)
{
    return (!selection->user || pb_lookup_is(result, "requester", selection->user)) &&
           (!selection->states ||
            g_strv_contains(selection->states, pb_lookup_string(result, "state"))) &&
           (!selection->paths || has_path(result, selection->paths));
}
