/* The input is what a dead daemon left of a job: its record and, after a form feed, its output
 * file. The store opens unless a newer release wrote it. Recovery gives a result in strict JSON,
 * which the next daemon reads back, and the job's id is free only if no step can have started. */
#include "base/scan.h"
#include "store/store.h"
#include "tests/unit/plans.h"
#include "tests/unit/scratch.h"

#include <stdint.h>
#include <string.h>

#define JOB "abcdefgh"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_warning(const char *domain, GLogLevelFlags level, const char *message,
                           gpointer data)
{
}

static void assert_result(const char *text)
{
    g_autoptr(JsonNode) result = pb_scan_stored_json(text, strlen(text));

    g_assert_nonnull(result);
    g_assert_nonnull(json_object_get_string_member(json_node_get_object(result), "state"));
}

static void assert_output(const PbEntry *entry, guint64 recorded, gsize file_size)
{
    g_autoptr(PbOutput) output = pb_entry_open_output(entry, 0, recorded);
    const guint64 total = pb_output_get_total(output);
    guint64 from = total;
    guint64 to = total;

    pb_output_get_gap(output, &from, &to);
    g_assert_true(recorded <= total && total <= G_MAXINT64 && from <= to && to <= total);
    g_assert_cmpuint(from + (total - to), <=, file_size);

    g_autoptr(GBytes) start = pb_output_read(output, 0, G_MAXSIZE);
    g_autoptr(GBytes) end = pb_output_read(output, to, G_MAXSIZE);
    g_assert_cmpuint(g_bytes_get_size(start), ==, from);
    g_assert_cmpuint(g_bytes_get_size(end), ==, total - to);
}

static void close_job(PbEntry *entry, const char *record, gsize length, PbRecordRemains *remains)
{
    pb_record_recover(JOB, record, length, remains);
    assert_result(remains->result);
    pbt_assert_printable(remains->result, FALSE);
    g_assert_true(remains->was_final || g_str_equal(remains->state, "interrupted"));
    pb_entry_end(entry, remains->was_final ? NULL : &(PbRecordEnd){remains->result},
                 remains->started);
    pb_entry_close(entry, TRUE);
}

static void assert_closed(PbStore *store, const PbRecordRemains *remains, const char *key,
                          gsize output_size)
{
    const PbEntry *entry = pb_store_find(store, JOB);
    PbRecordEnd end;

    g_assert_nonnull(entry);
    g_assert_false(pb_entry_is_open(entry));
    g_assert_true(!key || (pb_store_find_key(store, key) != NULL) == remains->started);
    g_assert_true(pb_entry_read_end(entry, &end, NULL));
    assert_result(end.result);
    g_assert_true(remains->was_final || g_str_equal(end.result, remains->result));
    assert_output(entry, end.totals[0], output_size);
    g_free(end.result);
}

static void assert_recovery(const char *directory, const char *record, gsize length,
                            gsize output_size)
{
    g_autoptr(PbConfig) config = pb_config_parse("", NULL);
    g_autoptr(GError) error = NULL;
    PbStore *store = pb_store_open(directory, NULL, config, &error);
    PbEntry *entry = store ? pb_store_find(store, JOB) : NULL;
    g_autofree char *key = entry ? g_strdup(pb_entry_get_header(entry)->key) : NULL;
    PbRecordRemains remains;

    if (!store) {
        pbt_assert_error(error, PB_ERROR_FAILED, "*a newer planbroker wrote it*");
        g_assert_true(pbt_scratch_has(directory, "jobs/" JOB ".open"));
        return;
    }
    if (entry) {
        close_job(entry, record, length, &remains);
        pb_store_free(store);
        store = pb_store_open(directory, NULL, config, NULL);
        g_assert_nonnull(store);
        assert_closed(store, &remains, key, output_size);
        pb_record_remains_clear(&remains);
    }
    g_assert_false(pbt_scratch_has(directory, "jobs/" JOB ".open"));
    pb_store_free(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *record = size ? (const char *)data : "";
    const char *divider = memchr(record, '\f', size);
    const gsize length = divider ? (gsize)(divider - record) : size;
    const gsize output_size = divider ? size - length - 1 : 0;
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    const guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_WARNING, ignore_warning, NULL);

    pbt_scratch_write(scratch, "jobs/" JOB ".open", record, (gssize)length);
    if (divider)
        pbt_scratch_write(scratch, "jobs/" JOB ".stdout", divider + 1, (gssize)output_size);
    assert_recovery(scratch, record, length, output_size);
    g_log_remove_handler(NULL, handler);
    return 0;
}
