/* The job store's files, ids and quotas.
 *
 * store-format-1 holds what the daemon of release 0.1.0 wrote for three jobs of uid 1000. Every
 * later release has to open it, so those files never change; a new format gets new ones. */
#include "store/store.h"
#include "tests/system/harness.h"
#include "tests/unit/plans.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <utime.h>

#define SUCCEEDED "csdrh8mv" /* id "counted": seq 1000, with 1 KiB of output kept */
#define DENIED "7ye834wg"    /* id "refused" */
#define RUNNING "pt5tz5td"   /* id "cut off": in the second of three steps */

typedef struct {
    PbtScratch *scratch;
    PbConfig *config;
    PbStore *store;
    gint64 clock;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused)
{
    *fixture = (Fixture){pbt_scratch_new(), pb_config_parse("", NULL)};
    fixture->store = pb_store_open(fixture->scratch, NULL, fixture->config, NULL);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
    g_clear_pointer(&fixture->store, pb_store_free);
    pb_config_free(fixture->config);
    pbt_scratch_free(fixture->scratch);
}

/* What a starting daemon does, with a journal that takes every record. */
static void restart(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;

    pb_store_free(fixture->store);
    fixture->store = pb_store_open(fixture->scratch, NULL, fixture->config, &error);
    g_assert_no_error(error);

    g_autoptr(GPtrArray) entries = pb_store_list(fixture->store, NULL);
    for (guint i = 0; i < entries->len; i++) {
        PbEntry *entry = entries->pdata[i];
        g_autoptr(GBytes) record = pb_entry_read_record(entry, NULL);
        PbRecordRemains remains;

        if (!pb_entry_is_open(entry))
            continue;
        pb_record_recover(pb_entry_get_job(entry), g_bytes_get_data(record, NULL),
                          g_bytes_get_size(record), &remains);
        pb_entry_end(entry, remains.was_final ? NULL : &(PbRecordEnd){remains.result},
                     remains.started);
        pb_entry_close(entry, TRUE);
        pb_record_remains_clear(&remains);
    }
}

static void copy_format_1(const Fixture *fixture)
{
    g_autofree char *source = g_test_build_filename(G_TEST_DIST, "store-format-1", NULL);
    g_autofree char *jobs = g_build_filename(fixture->scratch, "jobs", NULL);
    g_autoptr(GDir) directory = g_dir_open(source, 0, NULL);

    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(source, name, NULL);
        g_autofree char *bytes = NULL;
        gsize length = 0;

        g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
        pbt_scratch_write(jobs, name, bytes, (gssize)length);
    }
}

static const char *find_key(const Fixture *fixture, const char *key)
{
    const PbEntry *entry = pb_store_find_key(fixture->store, key);

    return entry ? pb_entry_get_job(entry) : NULL;
}

static void assert_id_leads_to(const Fixture *fixture, const char *id, const char *job)
{
    g_autofree char *scoped = g_strconcat("1000:", id, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, scoped, -1);

    g_assert_cmpstr(find_key(fixture, key), ==, job);
}

/* `start` and `end` are what its standard output begins and ends with. */
static void assert_job(const Fixture *fixture, const char *job, const char *pattern,
                       const char *start, const char *end)
{
    const PbEntry *entry = pb_store_find(fixture->store, job);
    PbRecordEnd final;

    g_assert_true(pb_entry_read_end(entry, &final, NULL));

    g_autofree char *text = final.result;
    g_autofree char *described = pb_entry_read_preview(entry, NULL);
    g_autoptr(JsonObject) result = pbt_parse(text);
    g_autoptr(JsonObject) preview = pbt_parse(described);
    g_autoptr(PbOutput) output = pb_entry_open_output(entry, 0, final.totals[0]);
    g_autoptr(GBytes) first = pb_output_read(output, 0, strlen(start));
    g_autoptr(GBytes) last = pb_output_read(output, pb_output_get_total(output) - strlen(end), 99);

    pbt_assert_json(result, "%s", pattern);
    g_assert_cmpstr(pbt_string(preview, "digest"), ==, pbt_string(result, "digest"));
    g_assert_cmpuint(pb_entry_get_header(entry)->uid, ==, 1000);
    g_assert_cmpmem(g_bytes_get_data(first, NULL), g_bytes_get_size(first), start, strlen(start));
    g_assert_cmpmem(g_bytes_get_data(last, NULL), g_bytes_get_size(last), end, strlen(end));
}

static void format_1_still_opens(Fixture *fixture, gconstpointer unused)
{
    copy_format_1(fixture);
    for (int daemons = 0; daemons < 2; daemons++) {
        restart(fixture);
        assert_job(fixture, SUCCEEDED, "{'state':'succeeded'}", "1\n2\n3\n", "\n999\n1000\n");
        assert_job(fixture, DENIED, "{'state':'denied','error':{'code':'policy-denied'}}", "", "");
        assert_job(fixture, RUNNING,
                   "{'state':'interrupted','steps':[{'state':'exited'},{'state':'unknown'},{}]}",
                   "héllo\n", "héllo\n");
        assert_id_leads_to(fixture, "counted", SUCCEEDED);
        assert_id_leads_to(fixture, "refused", NULL);
        assert_id_leads_to(fixture, "cut off", RUNNING);
    }
}

static void a_newer_format_is_left_alone(Fixture *fixture, gconstpointer unused)
{
    g_autoptr(GError) error = NULL;

    pbt_scratch_write(fixture->scratch, "jobs/abcdefgh.ran", "{\"format\":2}\n", -1);
    g_assert_null(pb_store_open(fixture->scratch, NULL, fixture->config, &error));
    pbt_assert_error(error, PB_ERROR_FAILED, "*/abcdefgh.ran: a newer planbroker wrote it*");
    g_assert_true(pbt_scratch_has(fixture->scratch, "jobs/abcdefgh.ran"));
}

static void damaged_and_orphaned_files_are_removed(Fixture *fixture, gconstpointer unused)
{
    pbt_scratch_write(fixture->scratch, "jobs/abcdefgh.open", "{\"format\":1,", -1);
    pbt_scratch_write(fixture->scratch, "jobs/abcdefgh.preview", "{}", -1);
    pbt_scratch_write(fixture->scratch, "jobs/notes", "", -1);
    g_test_expect_message(G_LOG_DOMAIN, G_LOG_LEVEL_WARNING, "removing *abcdefgh.open*");
    restart(fixture);
    g_test_assert_expected_messages();
    g_assert_false(pbt_scratch_has(fixture->scratch, "jobs/abcdefgh.open"));
    g_assert_false(pbt_scratch_has(fixture->scratch, "jobs/abcdefgh.preview"));
    g_assert_true(pbt_scratch_has(fixture->scratch, "jobs/notes"));
}

static PbEntry *create(Fixture *fixture, uid_t uid, const char *key, GError **error)
{
    PbRecordHeader header = {uid, 1, ++fixture->clock, g_strdup(key), g_strdup(key)};

    return pb_store_create(fixture->store, &header, error);
}

static PbEntry *start(Fixture *fixture, uid_t uid, const char *key)
{
    g_autofree char *line = pb_record_format_step("{\"step\":1,\"state\":\"running\"}");
    PbEntry *entry = create(fixture, uid, key, NULL);

    g_assert_true(pb_entry_append(entry, line, NULL));
    return entry;
}

/* Returns the job's id, which outlives its entry. */
static const char *finish(PbEntry *entry, gboolean started, gboolean journal_took_it)
{
    pb_entry_end(entry, &(PbRecordEnd){(char *)"{\"state\":\"failed\"}"}, started);
    pb_entry_close(entry, journal_took_it);
    return g_intern_string(pb_entry_get_job(entry));
}

static void a_part_of_a_line_is_overwritten(Fixture *fixture, gconstpointer unused)
{
    PbEntry *entry = start(fixture, 1000, NULL);
    g_autofree char *job = g_strdup(pb_entry_get_job(entry));
    g_autofree char *part = g_strnfill(2000, '{');
    PbRecordEnd end;

    g_assert_true(pb_entry_append(entry, part, NULL));
    restart(fixture);

    g_autoptr(GBytes) record = pb_entry_read_record(pb_store_find(fixture->store, job), NULL);
    g_assert_true(
        pb_record_parse_end(g_bytes_get_data(record, NULL), g_bytes_get_size(record), &end));
    g_free(end.result);
}

/* A job that ends while the journal is down stays open on disk, beside its retry. The order in
 * which a directory lists the two is by chance, hence the many ids. For some, the clock
 * is set back in between. */
static void an_id_stays_with_the_retry_that_ran(Fixture *fixture, gconstpointer unused)
{
    const char *retries[60];

    for (guint i = 0; i < G_N_ELEMENTS(retries); i++) {
        g_autofree char *key = g_strdup_printf("%u", i);

        finish(i % 2 ? create(fixture, 1000, key, NULL) : start(fixture, 1000, key), FALSE, FALSE);
        g_assert_null(find_key(fixture, key));
        if (i % 4 == 1)
            fixture->clock -= 1000;

        PbEntry *retry = start(fixture, 1000, key);
        retries[i] = i % 3 ? g_intern_string(pb_entry_get_job(retry)) : finish(retry, TRUE, TRUE);
    }
    for (int daemons = 0; daemons < 2; daemons++) {
        restart(fixture);
        for (guint i = 0; i < G_N_ELEMENTS(retries); i++) {
            g_autofree char *key = g_strdup_printf("%u", i);

            g_assert_cmpstr(find_key(fixture, key), ==, retries[i]);
        }
    }
}

static void the_oldest_job_that_guards_nothing_goes_first(Fixture *fixture, gconstpointer unused)
{
    g_autoptr(GError) error = NULL;

    fixture->config->kept_jobs_per_user = 3;
    fixture->config->kept_ids_per_user = 1;

    const char *others = finish(start(fixture, 1001, NULL), TRUE, TRUE);
    const char *guarding = finish(start(fixture, 1000, "key"), TRUE, TRUE);
    const char *owed = finish(start(fixture, 1000, NULL), TRUE, FALSE);
    const char *oldest = finish(start(fixture, 1000, NULL), TRUE, TRUE);
    const char *newer = finish(start(fixture, 1000, NULL), TRUE, TRUE);

    start(fixture, 1000, NULL);
    g_assert_null(pb_store_find(fixture->store, oldest));
    g_assert_true(pb_store_find(fixture->store, others) && pb_store_find(fixture->store, guarding));
    g_assert_true(pb_store_find(fixture->store, owed) && pb_store_find(fixture->store, newer));
    g_assert_null(create(fixture, 1000, "second", &error));
    pbt_assert_error(error, PB_ERROR_BUSY, "*of your ids already*");
    start(fixture, 1001, "third");
}

static void write_output(PbEntry *entry, gsize length)
{
    g_autoptr(PbOutput) output = pb_entry_new_output(entry, 0);
    g_autofree char *bytes = g_strnfill(length, 'a');
    int ends[2];

    g_assert_no_errno(pipe2(ends, O_NONBLOCK));
    g_assert_cmpint(write(ends[1], bytes, length), ==, length);
    g_assert_cmpint(pb_output_fill(output, ends[0], length), ==, length);
    close(ends[0]);
    close(ends[1]);
}

static gboolean has_part(const Fixture *fixture, const char *job, const char *suffix)
{
    g_autofree char *name = g_strdup_printf("jobs/%s.%s", job, suffix);

    return pbt_scratch_has(fixture->scratch, name);
}

static void output_goes_first_and_the_record_last(Fixture *fixture, gconstpointer unused)
{
    g_autofree char *preview = g_strnfill(1000, ' ');
    PbEntry *entry = start(fixture, 1000, NULL);

    fixture->config->kept_bytes_per_user = 5000;
    g_assert_true(pb_entry_write_preview(entry, preview, NULL));
    write_output(entry, 3000);

    const char *job = finish(entry, TRUE, TRUE);
    restart(fixture);
    entry = start(fixture, 1000, NULL);
    g_assert_true(has_part(fixture, job, "stdout"));
    write_output(entry, 3000);
    g_assert_true(!has_part(fixture, job, "stdout") && has_part(fixture, job, "preview"));
    fixture->config->kept_bytes_per_user = 3600;
    start(fixture, 1000, NULL);
    g_assert_true(!has_part(fixture, job, "preview") && has_part(fixture, job, "ran"));
    fixture->config->kept_bytes_per_user = 3000;
    start(fixture, 1000, NULL);
    g_assert_false(has_part(fixture, job, "ran"));
}

static void an_old_job_expires_with_its_id(Fixture *fixture, gconstpointer unused)
{
    g_autofree char *record = g_build_filename(fixture->scratch, "jobs", SUCCEEDED ".ran", NULL);

    copy_format_1(fixture);
    g_assert_no_errno(utime(record, &(struct utimbuf){1, 1}));
    restart(fixture);
    assert_id_leads_to(fixture, "counted", NULL);
    g_assert_false(has_part(fixture, SUCCEEDED, "ran") || has_part(fixture, SUCCEEDED, "stdout"));
    g_assert_nonnull(pb_store_find(fixture->store, DENIED));
}

static void a_job_expires_only_once_the_journal_has_it(Fixture *fixture, gconstpointer unused)
{
    const char *owed = finish(start(fixture, 1000, NULL), TRUE, FALSE);
    const char *taken = finish(start(fixture, 1000, NULL), TRUE, TRUE);

    fixture->config->keep_seconds = 1;
    while (pb_store_find(fixture->store, taken)) {
        g_usleep(G_USEC_PER_SEC / 20);
        g_ptr_array_unref(pb_store_list(fixture->store, NULL));
    }
    g_assert_true(has_part(fixture, owed, "open"));
    restart(fixture);
    g_assert_true(has_part(fixture, owed, "ran"));
}

static void add(const char *path, void (*test)(Fixture *, gconstpointer))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/job-store/format-1-still-opens", format_1_still_opens);
    add("/job-store/a-newer-format-is-left-alone", a_newer_format_is_left_alone);
    add("/job-store/damaged-and-orphaned-files-are-removed",
        damaged_and_orphaned_files_are_removed);
    add("/job-store/a-part-of-a-line-is-overwritten", a_part_of_a_line_is_overwritten);
    add("/job-store/an-id-stays-with-the-retry-that-ran", an_id_stays_with_the_retry_that_ran);
    add("/job-store/the-oldest-job-that-guards-nothing-goes-first",
        the_oldest_job_that_guards_nothing_goes_first);
    add("/job-store/output-goes-first-and-the-record-last", output_goes_first_and_the_record_last);
    add("/job-store/an-old-job-expires-with-its-id", an_old_job_expires_with_its_id);
    add("/job-store/a-job-expires-only-once-the-journal-has-it",
        a_job_expires_only_once_the_journal_has_it);
    return g_test_run();
}
