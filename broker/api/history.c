#include "api/history.h"

#include "base/json.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "job/job.h"
#include "plan/language/member.h"

#include <string.h>

enum {
    JOBS_PER_TURN = 16,
    MAX_JOBS = 10000,
    MAX_HISTORY_BYTES = PB_MAX_REPLY_BYTES / 2,
};

typedef struct {
    PbCall *call;
    JsonNode *filter; /* which owns the strings below */
    const char **paths;
    const char **states;
    const char *user;
    guint64 since;
    guint64 limit;
    GPtrArray *jobs; /* the ids that are left, oldest first */
    GString *out;
    guint count;
} History;

static void history_free(History *history)
{
    g_clear_pointer(&history->filter, json_node_unref);
    g_free(history->paths);
    g_free(history->states);
    g_ptr_array_unref(history->jobs);
    g_string_free(history->out, TRUE);
    g_free(history);
}

static gboolean read_filter(History *history, GError **error)
{
    PbMembers members;
    const char *text;

    g_variant_get(pb_call_get_arguments(history->call), "(&s)", &text);
    history->filter = pb_scan_json(text, strlen(text), error);
    if (!history->filter || !pb_members_open(&members, history->filter, "", error) ||
        !pb_members_expect(&members, "", "paths states user since limit") ||
        !pb_members_get_words(&members, "paths", PB_STRING_PATH, &history->paths) ||
        !pb_members_get_words(&members, "states", PB_STRING_PATH, &history->states))
        return FALSE;
    for (gsize i = 0; history->states && history->states[i]; i++) {
        if (!g_strv_contains(PB_JOB_STATE_NAMES, history->states[i]))
            return pb_refuse_choice(error, "", "states", "state", history->states[i],
                                    PB_JOB_STATE_NAMES);
    }
    return pb_members_get_string(&members, "user", PB_STRING_TEXT, &history->user) &&
           pb_members_get_number(&members, "since", 0, G_MAXINT64, &history->since) &&
           pb_members_get_number(&members, "limit", 1, MAX_JOBS, &history->limit);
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

    if (!result || (history->user && !pb_lookup_is(result, "requester", history->user)) ||
        (history->states && !g_strv_contains(history->states, pb_lookup_string(result, "state"))) ||
        (history->paths && !has_path(result, history->paths)))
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

    for (guint turn = 0; history->jobs->len > 0 && history->count < history->limit &&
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
    History *history = g_memdup2(&(History){call, .limit = MAX_JOBS,
                                            .jobs = g_ptr_array_new_with_free_func(g_free),
                                            .out = g_string_new("{")},
                                 sizeof *history);
    g_autoptr(GError) error = NULL;

    if (!read_filter(history, &error) ||
        !pb_call_take_place(call, pb_registry_get_config(), &error)) {
        pb_call_refuse(call, error);
        history_free(history);
        return;
    }

    g_autoptr(GPtrArray) entries = pb_store_list(pb_registry_get_store(), everyone ? NULL : &uid);
    for (guint i = 0; i < entries->len; i++) {
        if (pb_entry_get_header(entries->pdata[i])->created / G_TIME_SPAN_SECOND >=
            (gint64)history->since)
            g_ptr_array_add(history->jobs, g_strdup(pb_entry_get_job(entries->pdata[i])));
    }
    pb_json_add_boolean(history->out, "everyone", everyone);
    pb_json_begin_array(history->out, "jobs");
    g_timeout_add(0, take_turn, history);
}
