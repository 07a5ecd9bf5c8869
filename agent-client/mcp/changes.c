#include "agent-client/mcp/changes.h"

#include "agent-client/terminal/changes.h"
#include "base/lookup.h"

#include <string.h>

enum {
    MAX_TEXT_BYTES = 16 * 1024,
    MAX_LISTED_FILES = 40,
    MAX_LISTED_JOBS = 20,
};

/* Whole lines, and any that warn. */
static GString *join_lines(PbView *view)
{
    const GPtrArray *lines = pb_view_get_lines(view);
    GString *text = g_string_new(NULL);
    gboolean is_cut = FALSE;

    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        const gsize room = line[0] == '!' ? MAX_TEXT_BYTES + (MAX_TEXT_BYTES / 4) : MAX_TEXT_BYTES;

        if ((!is_cut || line[0] == '!') && text->len + strlen(line) < room)
            g_string_append_printf(text, "%s\n", line);
        else
            is_cut = TRUE;
    }
    return g_string_append(text, is_cut ? "[the rest is left out]" : "");
}

gboolean pb_mcp_answer_diff(PbMcpAnswer *answer, PbConnection *broker, const char *job,
                            GError **error)
{
    g_autoptr(PbSnapshot) result = pb_broker_read_job(broker, job, error);
    g_autoptr(JsonObject) changes =
        result ? pb_broker_read_changes(broker, job, FALSE, NULL, error) : NULL;
    g_autoptr(GPtrArray) files = pb_lookup_objects(changes, "files");
    g_autoptr(PbView) view = pb_view_new(0, FALSE);

    if (!changes)
        return FALSE;
    pb_view_add_changes(view, changes, result);
    answer->summary = join_lines(view);
    answer->structured = json_object_new();

    JsonArray *listed = json_array_new();
    for (guint i = 0; i < MIN(files->len, MAX_LISTED_FILES); i++) {
        json_object_remove_member(files->pdata[i], "diff");
        json_array_add_object_element(listed, json_object_ref(files->pdata[i]));
    }
    json_object_set_string_member(answer->structured, "job", job);
    json_object_set_array_member(answer->structured, "files", listed);
    json_object_set_string_member(answer->structured, "text", answer->summary->str);
    return TRUE;
}

gboolean pb_mcp_answer_history(PbMcpAnswer *answer, PbConnection *broker, PbFilter filter,
                               GError **error)
{
    filter.limit = MAX_LISTED_JOBS;

    g_autofree char *wanted = pb_filter_write(&filter, !pb_connection_get_host(broker), error);
    g_autoptr(PbView) view = pb_view_new(0, FALSE);

    answer->structured = wanted ? pb_broker_read_history(broker, wanted, error) : NULL;
    if (!answer->structured)
        return FALSE;
    pb_view_add_history(view, answer->structured);
    answer->summary = join_lines(view);
    if (!pb_lookup_is_true(answer->structured, "complete", TRUE))
        g_string_append(answer->summary, "Older jobs are left out; narrow the filter for those.");

    g_autoptr(GPtrArray) jobs = pb_lookup_objects(answer->structured, "jobs");
    for (guint i = 0; i < jobs->len; i++)
        pb_mcp_copy_changes(jobs->pdata[i], jobs->pdata[i]);
    return TRUE;
}
