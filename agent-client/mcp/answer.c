#include "agent-client/mcp/answer.h"

#include "agent-client/mcp/advice.h"
#include "agent-client/mcp/output.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"
#include "base/lookup.h"

#include <string.h>

enum {
    MAX_STEPS_BYTES = 8 * 1024,
    MAX_PLAN_BYTES = 12 * 1024,
    MAX_CHANGED_FILES = 10,
};

void pb_mcp_answer_clear(PbMcpAnswer *answer)
{
    if (answer->summary)
        g_string_free(answer->summary, TRUE);
    g_clear_pointer(&answer->structured, json_object_unref);
}

static void copy_members(JsonObject *to, JsonObject *from, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, " ", -1);

    for (gsize i = 0; names[i]; i++) {
        if (json_object_has_member(from, names[i]))
            json_object_set_member(to, names[i], json_object_dup_member(from, names[i]));
    }
}

void pb_mcp_copy_changes(JsonObject *to, JsonObject *from)
{
    JsonObject *changes = pb_lookup_object(from, "changes");
    g_auto(GStrv) files = pb_lookup_strings(changes, "files");
    const gint64 count = g_strv_length(files) + pb_lookup_int(changes, "files_left_out", 0);

    if (!changes)
        return;

    JsonObject *brief = json_object_new();
    JsonArray *listed = json_array_new();
    for (guint i = 0; files[i] && i < MAX_CHANGED_FILES; i++)
        json_array_add_string_element(listed, files[i]);
    json_object_set_array_member(brief, "files", listed);
    if (count > MAX_CHANGED_FILES)
        json_object_set_int_member(brief, "files_left_out", count - MAX_CHANGED_FILES);
    copy_members(brief, changes, "rolled_back");
    json_object_set_object_member(to, "changes", brief);
}

static gboolean is_remarkable(JsonObject *step)
{
    return pb_lookup_int(step, "exit_code", 0) != 0 || pb_lookup_is(step, "state", "running") ||
           pb_lookup_is(step, "state", "killed") || *pb_lookup_string(step, "error") ||
           pb_lookup_is(step, "decision", "deny");
}

/* The arguments of a print, a glob or a read are only the name of its operation. */
static gboolean has_arguments(JsonObject *step)
{
    g_auto(GStrv) argv = pb_lookup_strings(step, "argv");

    return g_strv_length(argv) != 1 || !pb_lookup_is(step, "operation", argv[0]);
}

/* Leaves out first the arguments, then the steps that went well, until the rest fits. */
static void copy_steps(JsonObject *to, JsonObject *from)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(from, "steps");

    for (int brevity = 0;; brevity++) {
        JsonArray *kept = json_array_new();
        gsize size = 0;

        for (guint i = 0; i < steps->len && size <= MAX_STEPS_BYTES; i++) {
            g_autoptr(JsonObject) step = json_object_new();
            g_autofree char *text = NULL;

            if (brevity == 2 && !is_remarkable(steps->pdata[i]))
                continue;
            copy_members(step, steps->pdata[i],
                         brevity || !has_arguments(steps->pdata[i])
                             ? "step user program"
                             : "step user program argv items");
            copy_members(step, steps->pdata[i],
                         "operation template runs flags state exit_code signal error decision "
                         "limit_hit leftovers_ended "
                         "duration_ms");
            text = pb_json_object_to_text(step);
            size += strlen(text);
            json_array_add_object_element(kept, g_steal_pointer(&step));
        }
        json_object_set_array_member(to, "steps", kept);
        if (brevity == 2)
            json_object_set_int_member(to, "steps_left_out",
                                       steps->len - json_array_get_length(kept));
        if (brevity == 2 || size <= MAX_STEPS_BYTES)
            return;
    }
}

static void begin_job(PbMcpAnswer *answer, const PbSnapshot *result, const char *host)
{
    answer->summary = pb_mcp_advise(result, host);
    answer->structured = json_object_new();
    answer->is_error = pb_snapshot_has_ended(result) && result->state != PB_JOB_SUCCEEDED;
    copy_members(answer->structured, result->json,
                 "job state exit_code digest authorized_by grant terms approval confirmation error "
                 "stdout_bytes stderr_bytes");
    pb_mcp_copy_changes(answer->structured, result->json);
    if (host)
        json_object_set_string_member(answer->structured, "host", host);
    if (host && result->awaits_confirmation)
        json_object_remove_member(pb_lookup_object(answer->structured, "confirmation"), "command");
    if (host && (result->asks || result->lacks_requester)) {
        g_autofree char *command = pb_report_awaited_command(result, host);

        json_object_set_string_member(pb_lookup_object(answer->structured, "approval"), "command",
                                      command);
    }
}

gboolean pb_mcp_answer_job(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                           PbMcpBookmark *bookmark, GError **error)
{
    const char *complaint;

    begin_job(answer, result, pb_connection_get_host(broker));
    copy_steps(answer->structured, result->json);
    bookmark->knows_confirmation = result->awaits_confirmation;
    if (result->is_later)
        bookmark->question = result->question;
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++) {
        if (!pb_mcp_output_add(answer->summary, answer->structured, broker, result, i,
                               &bookmark->offsets[i], error))
            return FALSE;
    }
    complaint = pb_mcp_output_find_cause(pb_lookup_string(answer->structured, "stderr"));
    if (answer->is_error && *complaint)
        g_string_append_printf(answer->summary, "\nstderr ends with: %s", complaint);
    return TRUE;
}

gboolean pb_mcp_answer_page(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                            PbStream stream, guint64 offset, GError **error)
{
    begin_job(answer, result, pb_connection_get_host(broker));
    return pb_mcp_output_add_page(answer->summary, answer->structured, broker, result, stream,
                                  offset, error);
}

void pb_mcp_answer_preview(PbMcpAnswer *answer, const PbPreview *preview)
{
    g_autofree char *whole = pb_rows_to_text(preview->rows);
    const gsize length = pb_mcp_output_measure_whole(whole, MIN(strlen(whole), MAX_PLAN_BYTES));
    g_autofree char *text = g_strdup_printf("%.*s%s", (int)length, whole,
                                            whole[length] ? "\n[the rest is left out]\n" : "");
    const char *allowed = preview->may_ask_again ? "it would start without a question. Steps that "
                                                   "hold a value are checked again once it is known"
                                                 : "it would run without a question";
    const char *verdict = preview->decision == PB_DECISION_ALLOW ? allowed
                          : preview->decision == PB_DECISION_ASK ? "a person would be asked"
                                                                 : "it would not run";
    g_autofree char *needs = pb_verdicts_tell_needs(preview);

    answer->structured = json_object_new();
    copy_members(answer->structured, preview->json, "decision digest grant");
    json_object_set_string_member(answer->structured, "text", text);
    copy_steps(answer->structured, preview->json);
    answer->summary = g_string_new(NULL);
    g_string_printf(answer->summary, "%s says %s: %s.%s%s\n%s",
                    *preview->grant ? "Your grant" : "Policy", PB_DECISION_NAMES[preview->decision],
                    verdict, needs ? " " : "", needs ? needs : "", text);
}

void pb_mcp_answer_jobs(PbMcpAnswer *answer, const GPtrArray *results, guint total)
{
    JsonArray *jobs = json_array_new();

    for (guint i = 0; i < results->len; i++) {
        const PbSnapshot *result = results->pdata[i];
        JsonObject *job = json_object_new();

        copy_members(job, result->json, "job state exit_code summary requester created");
        if (result->is_later)
            json_object_set_boolean_member(job, "waits_for_approval", TRUE);
        json_array_add_object_element(jobs, job);
    }
    answer->structured = json_object_new();
    json_object_set_array_member(answer->structured, "jobs", jobs);
    answer->summary = g_string_new(NULL);
    g_string_printf(answer->summary, "%u of %u jobs, newest first.", results->len, total);
}

void pb_mcp_answer_error(PbMcpAnswer *answer, const char *message)
{
    pb_mcp_answer_clear(answer);
    *answer = (PbMcpAnswer){g_string_new(message), NULL, TRUE};
}
