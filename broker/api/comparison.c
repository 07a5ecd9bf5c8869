#include "api/comparison.h"

#include "authorize/polkit.h"
#include "base/json.h"
#include "execute/keeper.h"
#include "job/ledger.h"
#include "job/orphans.h"
#include "job/registry.h"
#include "resolve/report.h"

#define READ_CHANGES_ACTION "org.planbroker.read-changes"

typedef struct {
    PbCall *call;
    PbEntry *entry; /* held */
    gboolean may_prompt;
    gboolean sees_all;
    gboolean may_settle; /* nothing of the job runs any more */
    guint settlements;
    /* From the thread: the copies if they are to be settled first, or else the answer */
    PbCopies *unsettled;
    char *answer;
    guint secrets; /* files that it shows only by that action */
    PbKeeper *keeper;
} Comparison;

static GSList *settling;  /* PbEntry */
static guint settlements; /* that have ended */

static const char *name_change(const PbDelta *delta)
{
    return !delta->before->header.mode  ? "created"
           : !delta->after->header.mode ? "removed"
                                        : "changed";
}

static void write_file(GString *out, PbReporter *reporter, const PbDelta *delta)
{
    g_autofree char *hunks = NULL;
    g_autofree char *summary = pb_report_describe(reporter, delta, &hunks);

    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "path", delta->path);
    pb_json_add_string(out, "change", name_change(delta));
    pb_json_add_string(out, "summary", summary);
    pb_report_write_state(out, "before", delta->before);
    pb_report_write_state(out, "after", delta->after);
    pb_json_add_string(out, "diff", hunks);
    if (pb_report_withholds(reporter, delta))
        pb_json_add_boolean(out, "private", TRUE);
    pb_json_end_object(out);
}

static void write_unseen(GString *out, const char *named)
{
    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "path", named);
    pb_json_add_string(out, "change", "changed");
    pb_json_add_string(out, "summary", "private changes");
    pb_json_add_boolean(out, "private", TRUE);
    pb_json_end_object(out);
}

static void write_files(GString *out, Comparison *comparison, const PbCopies *copies)
{
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));
    g_autoptr(GHashTable) unseen = g_hash_table_new(NULL, NULL);
    const PbReporter plain = {copies, pb_call_get_uid(comparison->call)};
    PbReporter reporter = {copies, plain.viewer, comparison->sees_all};
    guint count = 0;

    pb_json_begin_array(out, "files");
    for (guint i = 0; i < deltas->len; i++) {
        const PbDelta *delta = deltas->pdata[i];
        const gboolean is_seen = pb_report_may_see(&reporter, delta);

        if ((!is_seen && !g_hash_table_add(unseen, (gpointer)delta->named)) ||
            ++count > PB_MAX_REPORTED_FILES)
            continue;
        if (is_seen)
            write_file(out, &reporter, delta);
        else
            write_unseen(out, delta->named);
        comparison->secrets += reporter.sees_all && pb_report_withholds(&plain, delta);
    }
    pb_json_end_array(out);
    if (count > PB_MAX_REPORTED_FILES)
        pb_json_add_int(out, "files_left_out", count - PB_MAX_REPORTED_FILES);
}

static void write_undo(GString *out, const PbCopies *copies, const char *job)
{
    g_autoptr(GPtrArray) accounts = pb_deltas_list_accounts(pb_copies_get_deltas(copies));

    if (accounts->len == 0 || !pb_copies_are_closed(copies))
        return;
    pb_json_begin_object(out, "undo");
    pb_json_add_string(out, "op", "seq");
    pb_json_begin_array(out, "steps");
    for (guint i = 0; i < accounts->len; i++) {
        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "op", "run-as");
        pb_json_add_string(out, "as", "user");
        pb_json_add_string(out, "name", ((const PbDelta *)accounts->pdata[i])->user);
        pb_json_begin_object(out, "do");
        pb_json_add_string(out, "op", "undo");
        pb_json_add_string(out, "job", job);
        pb_json_end_object(out);
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
    pb_json_end_object(out);
}

/* In a thread. */
static void compare(gpointer data)
{
    Comparison *comparison = data;
    const char *job = pb_call_get_job(comparison->call);
    g_autofree char *path = pb_store_locate_copies(job);
    g_autoptr(PbCopies) copies = pb_copies_open(path);

    if (copies && !pb_copies_are_closed(copies) && comparison->may_settle) {
        comparison->unsettled = g_steal_pointer(&copies);
        return;
    }

    GString *out = g_string_new("{");
    pb_json_add_string(out, "job", job);
    pb_json_add_boolean(out, "kept", copies != NULL);
    if (copies) {
        g_autoptr(GPtrArray) caveats = pb_report_list_caveats(copies);

        pb_json_add_boolean(out, "complete", pb_copies_are_closed(copies));
        write_files(out, comparison, copies);
        pb_json_add_strv(out, "caveats", (const char *const *)caveats->pdata);
        write_undo(out, copies, job);
    }
    pb_json_end_object(out);
    comparison->answer = g_string_free(out, FALSE);
}

static void finish(Comparison *comparison, PbError code, const char *message)
{
    if (code)
        pb_call_fail(comparison->call, code, "%s", message);
    else
        pb_call_answer(comparison->call, g_variant_new("(s)", comparison->answer));
    pb_entry_release(comparison->entry);
    g_free(comparison->answer);
    g_free(comparison);
}

static void on_recorded(gboolean taken, gpointer comparison)
{
    finish(comparison, taken ? PB_ERROR_NONE : PB_ERROR_FAILED, PB_JOURNAL_UNAVAILABLE);
}

static void answer(Comparison *comparison)
{
    const PbPeer *viewer = pb_call_get_peer(comparison->call);
    const PbAuditSubject subject = {pb_call_get_job(comparison->call), NULL,
                                    pb_entry_get_header(comparison->entry)->uid,
                                    pb_entry_get_header(comparison->entry)->pid};

    if (comparison->secrets > 0)
        pb_journal_send(
            pb_audit_changes_read(&subject, pb_peer_get_subject(viewer).uid, comparison->secrets),
            on_recorded, comparison);
    else
        finish(comparison, PB_ERROR_NONE, NULL);
}

static void start(Comparison *comparison);

/* In a chore. */
static void settle(gpointer comparison)
{
    pb_keeper_settle(((Comparison *)comparison)->keeper);
}

static void on_settled(gpointer data)
{
    Comparison *comparison = data;

    g_clear_pointer(&comparison->keeper, pb_keeper_free);
    pb_entry_count_copies(comparison->entry);
    settling = g_slist_remove(settling, comparison->entry);
    settlements++;
    comparison->may_settle = FALSE;
    start(comparison);
}

/* A crash has left looks open. They are closed now, when the job's steps have surely ended. */
static void on_compared(gpointer data)
{
    Comparison *comparison = data;
    g_autoptr(PbCopies) copies = g_steal_pointer(&comparison->unsettled);
    const PbConfig *config = pb_registry_get_config();

    if (!copies) {
        answer(comparison);
    } else if (g_slist_find(settling, comparison->entry)) {
        finish(comparison, PB_ERROR_BUSY, "the job's files are being looked at; try again");
    } else if (comparison->settlements != settlements) {
        start(comparison);
    } else {
        settling = g_slist_prepend(settling, comparison->entry);
        comparison->keeper =
            pb_keeper_new(g_steal_pointer(&copies), comparison->entry,
                          pb_escalator_choose(config->escalator), config->copy_bytes);
        pb_keeper_add_chore(comparison->keeper, (PbChore){settle, on_settled, comparison});
    }
}

static void start(Comparison *comparison)
{
    comparison->settlements = settlements;
    pb_user_run_in_thread(pb_call_get_user(comparison->call), compare, on_compared, comparison);
}

static void on_checked(GObject *source, GAsyncResult *result, gpointer data)
{
    Comparison *comparison = data;
    const PbAnswer given = pb_polkit_check_finish(result, NULL);
    const char *job = pb_call_get_job(comparison->call);

    comparison->sees_all = given == PB_ANSWER_YES || given == PB_ANSWER_REMEMBERED;
    comparison->may_settle = !pb_registry_find(job) && !pb_orphans_has(job);
    if (comparison->may_prompt && !comparison->sees_all)
        finish(comparison, PB_ERROR_ACCESS_DENIED,
               "private content takes an administrator's password (" READ_CHANGES_ACTION
               "), and none was given; use a terminal, or do without that content");
    else
        start(comparison);
}

void pb_comparison_handle(PbCall *call)
{
    const PbPeer *peer = pb_call_get_peer(call);
    const PbSubject subject = pb_peer_get_subject(peer);
    Comparison comparison = {call, pb_store_find(pb_registry_get_store(), pb_call_get_job(call))};
    g_autoptr(PolkitDetails) details = polkit_details_new();
    g_autoptr(GError) error = NULL;

    if (!pb_call_take_place(call, pb_registry_get_config(), &error)) {
        pb_call_refuse(call, error);
        return;
    }
    g_variant_get(pb_call_get_arguments(call), "(b)", &comparison.may_prompt);
    polkit_details_insert(details, "job", pb_call_get_job(call));
    pb_entry_hold(comparison.entry);
    pb_polkit_check_async(&subject, READ_CHANGES_ACTION, details,
                          comparison.may_prompt ? PB_PROMPT_CONSOLE : PB_PROMPT_NONE,
                          pb_peer_get_presence(peer), on_checked,
                          g_memdup2(&comparison, sizeof comparison));
}
