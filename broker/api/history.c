#include "api/history.h"

#include "api/selection.h"
#include "base/json.h"
#include "base/lookup.h"
#include "job/job.h"

enum {
    JOBS_PER_TURN = 16,
    MAX_HISTORY_BYTES = PB_MAX_REPLY_BYTES / 2,
};

typedef struct {
    PbCall *call;
    PbSelection *selection;
    GPtrArray *jobs; /* the ids that are left, oldest first */
    GString *out;
    guint count;
} History;

static void history_free(History *history)
{
    pb_selection_free(history->selection);
    g_ptr_array_unref(history->jobs);
    g_string_free(history->out, TRUE);
    g_free(history);
}

static JsonObject *read_result(const char *id)
{
    const PbJob *job = pb_registry_find(id);
    const PbEntry *entry = pb_store_find(pb_registry_get_store(), id);
    PbRecordEnd end = {job ? pb_job_format_result(job) : NULL};

    if (!job && entry)
        pb_entry_read_end(entry, &end, NULL);

    g_autofree char *text = end.result;
    return text ? pb_json_parse_object(text, NULL) : NULL;
}

static void consider(History *history, const char *job)
{
    static const char *const MEMBERS[] = {
        "job",    "created",       "requester", "state",   "exit_code",
        "error",  "authorized_by", "approver",  "grant",   "granted_by",
        "reason", "label",         "summary",   "changes", "terms",
    };
    g_autoptr(JsonObject) result = read_result(job);

    if (!result || !pb_selection_takes(history->selection, result))
        return;
    history->count++;
    pb_json_begin_object(history->out, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(MEMBERS); i++) {
        if (json_object_has_member(result, MEMBERS[i]))
            pb_json_add_node(history->out, MEMBERS[i], json_object_get_member(result, MEMBERS[i]));
    }
    pb_json_end_object(history->out);
}

static gboolean take_turn(gpointer data)
{
    History *history = data;

    for (guint turn = 0;
         history->jobs->len > 0 && history->count < pb_selection_get_limit(history->selection) &&
         history->out->len < MAX_HISTORY_BYTES;
         turn++) {
        if (turn == JOBS_PER_TURN)
            return G_SOURCE_CONTINUE;
        consider(history, history->jobs->pdata[history->jobs->len - 1]);
        g_ptr_array_remove_index(history->jobs, history->jobs->len - 1);
    }
    pb_json_end_array(history->out);
    pb_json_add_boolean(history->out, "complete", history->jobs->len == 0);
    pb_json_end_object(history->out);
    pb_call_answer(history->call, g_variant_new("(s)", history->out->str));
    history_free(history);
    return G_SOURCE_REMOVE;
}

void pb_history_handle(PbCall *call)
{
    const uid_t uid = pb_call_get_uid(call);
    const gboolean everyone = pb_peer_may_review(pb_call_get_peer(call));
    g_autoptr(GError) error = NULL;
    const char *filter;

    g_variant_get(pb_call_get_arguments(call), "(&s)", &filter);

    g_autoptr(PbSelection) selection = pb_selection_parse(filter, &error);
    if (!selection || !pb_call_take_place(call, pb_registry_get_config(), &error)) {
        pb_call_refuse(call, error);
        return;
    }

    History *history =
        g_memdup2(&(History){call, g_steal_pointer(&selection),
                             g_ptr_array_new_with_free_func(g_free), g_string_new("{")},
                  sizeof *history);
    g_autoptr(GPtrArray) entries = pb_store_list(pb_registry_get_store(), everyone ? NULL : &uid);
    for (guint i = 0; i < entries->len; i++) {
        if (pb_entry_get_header(entries->pdata[i])->created / G_TIME_SPAN_SECOND >=
            pb_selection_get_since(history->selection))
            g_ptr_array_add(history->jobs, g_strdup(pb_entry_get_job(entries->pdata[i])));
    }
    pb_json_add_boolean(history->out, "everyone", everyone);
    pb_json_begin_array(history->out, "jobs");
    g_timeout_add(0, take_turn, history);
}
