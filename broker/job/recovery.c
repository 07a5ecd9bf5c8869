#include "job/recovery.h"

#include "audit/audit.h"
#include "bus/activity.h"
#include "job/tally.h"

static void on_recorded(gboolean taken, gpointer entry)
{
    pb_entry_close(entry, taken);
    pb_entry_release(entry);
    pb_activity_release();
}

/* `cancel` is NULL, or the message of a cancelled job. */
static void close_job(PbEntry *entry, const char *cancel)
{
    const PbRecordHeader *header = pb_entry_get_header(entry);
    g_autoptr(GBytes) record = pb_entry_read_record(entry, NULL);
    gsize length = 0;
    const char *text = record ? g_bytes_get_data(record, &length) : NULL;
    PbRecordRemains remains;

    if (cancel)
        pb_record_cancel(pb_entry_get_job(entry), text ? text : "", length, cancel, &remains);
    else
        pb_record_recover(pb_entry_get_job(entry), text ? text : "", length, &remains);

    g_autofree char *changes = remains.was_final ? NULL : pb_tally_recover(pb_entry_get_job(entry));
    g_auto(GStrv) paths = pb_tally_list_paths(changes);
    if (changes)
        pb_record_add_changes(&remains, changes);
    /* The totals come from the output files themselves. */
    pb_entry_end(entry, remains.was_final ? NULL : &(PbRecordEnd){remains.result}, remains.started);

    const PbAuditSubject subject = {pb_entry_get_job(entry), remains.digest, header->uid,
                                    header->pid};
    const PbAuditEnd end = {remains.state, remains.exit_code, remains.code, remains.message, paths};
    pb_activity_hold();
    pb_entry_hold(entry);
    pb_journal_send(pb_audit_finished(&subject, &end), on_recorded, entry);
    pb_record_remains_clear(&remains);
}

void pb_recovery_close_jobs(PbStore *store)
{
    g_autoptr(GPtrArray) entries = pb_store_list(store, NULL);

    for (guint i = 0; i < entries->len; i++) {
        if (pb_entry_is_open(g_ptr_array_index(entries, i)))
            close_job(g_ptr_array_index(entries, i), NULL);
    }
}

void pb_recovery_cancel_job(PbEntry *entry, const char *message)
{
    close_job(entry, message);
}
