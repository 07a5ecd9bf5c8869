/* A stream's file keeps its start and its end. */
#include "store/output.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEADER_BYTES = 16,
};

static guint8 byte_at(guint64 offset)
{
    return (guint8)(offset % 251);
}

static gboolean spend(guint64 bytes, gpointer data)
{
    guint64 *left = data;

    if (bytes > *left)
        return FALSE;
    *left -= bytes;
    return TRUE;
}

/* Writes `total` bytes in pieces of up to `piece`. */
static void pour(PbOutput *output, guint total, guint piece)
{
    int ends[2];

    g_assert_no_errno(pipe2(ends, O_NONBLOCK));
    for (guint done = 0; done < total;) {
        guint8 bytes[4096];
        const guint wanted = (guint)g_test_rand_int_range(1, (int)piece + 1);
        const guint count = MIN(total - done, wanted);

        for (guint i = 0; i < count; i++)
            bytes[i] = byte_at(done++);
        g_assert_cmpint(write(ends[1], bytes, count), ==, count);
        while (pb_output_get_total(output) < done)
            g_assert_cmpint(pb_output_fill(output, ends[0], G_MAXSIZE), >, 0);
    }
    g_assert_true(pb_output_fill(output, ends[0], G_MAXSIZE) == -1 && errno == EAGAIN);
    close(ends[0]);
    close(ends[1]);
}

static void assert_reads(const PbOutput *output, guint64 offset, gsize most, gsize expected)
{
    g_autoptr(GBytes) bytes = pb_output_read(output, offset, most);
    const guint8 *data = g_bytes_get_data(bytes, NULL);

    g_assert_cmpuint(g_bytes_get_size(bytes), ==, expected);
    for (gsize i = 0; i < expected; i++)
        g_assert_cmpuint(data[i], ==, byte_at(offset + i));
}

static void assert_keeps(const PbOutput *output, guint total, guint kept)
{
    guint64 from = total;
    guint64 to = total;

    g_assert_cmpuint(pb_output_get_total(output), ==, total);
    g_assert_cmpint(pb_output_get_gap(output, &from, &to), ==, kept < total);
    g_assert_cmpuint(to - from, ==, total - kept);
    g_assert_cmpuint(from, ==, kept < total ? kept / 2 : total);
    for (guint offset = 0; offset <= total + 1; offset += 1 + total / 50) {
        const gsize run = offset < from                    ? from - offset
                          : offset >= to && offset < total ? total - offset
                                                           : 0;

        assert_reads(output, offset, G_MAXSIZE, run);
        assert_reads(output, offset, 3, MIN(run, 3));
    }
    assert_reads(output, to, G_MAXSIZE, total - to);
    assert_reads(output, G_MAXUINT64, G_MAXSIZE, 0);
}

/* Returns how many bytes are kept, by the file's size. A crash leaves a job no recorded total. */
static guint check_stream(guint capacity, guint64 quota, guint total, guint piece)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *path = g_build_filename(scratch, "stdout", NULL);
    g_autoptr(PbOutput) output = pb_output_new(path, capacity, spend, &quota);
    struct stat st = {.st_size = HEADER_BYTES};

    pour(output, total, piece);

    const gboolean exists = stat(path, &st) == 0;
    const guint kept = (guint)st.st_size - HEADER_BYTES;
    g_autoptr(PbOutput) reopened = pb_output_open(path, exists ? 0 : total);
    g_assert_true(exists ? kept > 0 && (st.st_mode & 0777) == 0600 : kept == 0);
    assert_keeps(output, total, kept);
    assert_keeps(reopened, total, kept);
    return kept;
}

static void test_every_small_stream_keeps_its_start_and_end(void)
{
    for (guint capacity = 1; capacity <= 9; capacity++) {
        for (guint total = 0; total <= 3 * capacity; total++)
            g_assert_cmpuint(check_stream(capacity, capacity, total, 12), ==, MIN(total, capacity));
    }
}

static void test_a_long_stream_keeps_its_start_and_end(void)
{
    g_assert_cmpuint(check_stream(10001, 10001, 200000, 4096), ==, 10001);
}

static void test_a_spent_quota_closes_the_ring_early(void)
{
    for (guint quota = 0; quota < 40; quota++) {
        const guint kept = check_stream(1000, quota, 100, 5);

        g_assert_true(kept <= quota && kept + 5 > quota);
    }
}

static void test_a_file_that_cannot_be_written_does_not_stop_the_step(void)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *path = g_build_filename(scratch, "absent", "stdout", NULL);
    g_autoptr(PbOutput) output = pb_output_new(path, 1000, spend, &(guint64){1000});

    pour(output, 5000, 100);
    assert_keeps(output, 5000, 0);
}

static void test_a_file_cut_short_counts_as_gone(void)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *path = g_build_filename(scratch, "stdout", NULL);
    g_autoptr(PbOutput) output = pb_output_new(path, 10, spend, &(guint64){10});

    pour(output, 30, 7);
    for (off_t size = HEADER_BYTES + 9; size >= 0; size--) {
        g_assert_no_errno(truncate(path, size));

        g_autoptr(PbOutput) cut = pb_output_open(path, 30);
        assert_keeps(cut, 30, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/output/every-small-stream-keeps-its-start-and-end",
                    test_every_small_stream_keeps_its_start_and_end);
    g_test_add_func("/output/a-long-stream-keeps-its-start-and-end",
                    test_a_long_stream_keeps_its_start_and_end);
    g_test_add_func("/output/a-spent-quota-closes-the-ring-early",
                    test_a_spent_quota_closes_the_ring_early);
    g_test_add_func("/output/a-file-that-cannot-be-written-does-not-stop-the-step",
                    test_a_file_that_cannot_be_written_does_not_stop_the_step);
    g_test_add_func("/output/a-file-cut-short-counts-as-gone",
                    test_a_file_cut_short_counts_as_gone);
    return g_test_run();
}
