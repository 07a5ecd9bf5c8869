/* From a job's file of saved copies to the rows of an undo. After the first line "frames", each
 * "\n--" begins a frame: one digit for its kind, and its bytes. The target adds the length and the
 * hash, except for kind 0, whose bytes go into the file as they are. What opens can be described
 * in printable words, shows no private content, and is the same after it has been closed.
 *
 * After the first line "hunks" comes a diff, of which each line gets one printable row. */
#include "base/json.h"
#include "base/scan.h"
#include "plan/show/changes.h"
#include "resolve/report.h"
#include "resolve/resolve.h"
#include "spawn/diff.h"
#include "tests/fuzz/choice.h"
#include "tests/unit/plans.h"
#include "tests/unit/scratch.h"

#include <grp.h>
#include <string.h>

#define DIVIDER "\n--"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* These three stand in for diff(1) and the machine's accounts. */
char *pb_diff_texts(GBytes *old, GBytes *new)
{
    const gsize length = g_bytes_get_size(new);

    return length ? g_strndup(g_bytes_get_data(new, NULL), length) : NULL;
}

PbAccount *pb_resolve_uid(uid_t uid)
{
    return NULL;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int getgrgid_r(gid_t gid, struct group *entry, char *buffer, size_t size, struct group **found)
{
    *found = NULL;
    return 0;
}

static void assert_rows(const PbReversal *reversal)
{
    g_autoptr(PbRows) rows = pb_rows_new();
    g_autoptr(GString) span = g_string_new(NULL);
    g_autoptr(GPtrArray) diffs = pb_diffs_new();
    g_autoptr(GPtrArray) reversals = g_ptr_array_new();
    const PbSheet sheet = {.brief.most_rows = G_MAXUINT, .rows = rows, .span = span};
    const char *rest = reversal->hunks;

    g_ptr_array_add(reversals, (gpointer)reversal);
    pb_changes_add_effects(&sheet, (PbRow){0},
                           &(PbEffects){.diffs = diffs, .reversals = reversals});
    for (guint i = 0; i < pb_rows_count(rows); i++) {
        g_autofree char *line = pb_rows_get_line(rows, i);

        pbt_assert_printable(line, FALSE);
        if (i == 0)
            continue;
        g_assert_true(rest && *rest);
        g_assert_cmpint(*line == '-', ==, *rest == '-');
        g_assert_cmpint(*line == '+', ==, *rest == '+');
        rest = strchrnul(rest, '\n');
        rest += *rest == '\n';
    }
    g_assert_true(!rest || !*rest);
}

/* A file's lines come after a mark, so one that begins with "@" is diff's own. */
static void keep_headings_plain(char *hunks)
{
    gboolean is_heading = FALSE;

    for (char *at = hunks; at && *at; at++) {
        if (at == hunks || at[-1] == '\n')
            is_heading = *at == '@';
        if (is_heading && *at != '\n' && !g_ascii_isprint(*at))
            *at = ' ';
    }
}

static void check_hunks(char *hunks, gsize length)
{
    keep_headings_plain(hunks);
    assert_rows(&(PbReversal){(char *)"/file", (char *)"file", hunks});
}

static void describe_delta(PbReporter *reporter, const PbDelta *delta, GString *out)
{
    g_autofree char *hunks = NULL;
    g_autofree char *summary = pb_report_describe(reporter, delta, &hunks);
    g_autoptr(GString) states = g_string_new("{");

    pbt_assert_printable(summary, FALSE);
    if (!reporter->sees_all && !pb_delta_is_exposed(delta, PB_IMAGE_READ_BY_ALL)) {
        g_assert_null(hunks);
        g_assert_false(g_str_has_suffix(summary, ", same content"));
    }
    keep_headings_plain(hunks);
    assert_rows(&(PbReversal){delta->path, summary, hunks});
    pb_report_write_state(states, "before", delta->before);
    pb_report_write_state(states, "after", delta->after);
    pb_json_end_object(states);

    g_autoptr(JsonNode) node = pb_scan_stored_json(states->str, states->len);
    g_assert_nonnull(node);
    g_string_append_printf(out, "%s %s %s\n", delta->path, summary, hunks ? hunks : "");
}

static char *describe(const PbCopies *copies)
{
    const uid_t stranger = pb_copies_get_owner(copies) ^ 1;
    PbReporter reporters[] = {{copies, 0, .sees_all = TRUE},
                              {copies, stranger, .is_reversed = TRUE}};
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));
    g_autoptr(GPtrArray) caveats = pb_report_list_caveats(copies);
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < caveats->len; i++)
        g_assert_true(g_utf8_validate(caveats->pdata[i], -1, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(reporters); i++) {
        for (guint j = 0; j < deltas->len; j++) {
            if (pb_report_may_see(&reporters[i], deltas->pdata[j]))
                describe_delta(&reporters[i], deltas->pdata[j], out);
        }
    }
    return g_string_free(out, FALSE);
}

static void add_frame(GString *file, guint32 kind, const char *bytes, guint32 length)
{
    struct {
        guint32 kind;
        guint32 length;
        guint8 hash[PB_HASH_BYTES];
    } frame = {kind, length};

    pb_hash_bytes(bytes, length, frame.hash);
    if (kind != 0)
        g_string_append_len(file, (const char *)&frame, sizeof frame);
    g_string_append_len(file, bytes, length);
}

static GString *make_file(const char *at, const char *end)
{
    GString *file = g_string_new(NULL);

    while (at < end) {
        const char *divider = memmem(at + 1, (gsize)(end - at - 1), DIVIDER, strlen(DIVIDER));

        add_frame(file, (guchar)*at % 8, at + 1, (guint32)((divider ? divider : end) - at - 1));
        at = divider ? divider + strlen(DIVIDER) : end;
    }
    return file;
}

static void check_frames(char *bytes, gsize length)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *path = g_build_filename(scratch, "copies", NULL);
    g_autoptr(GString) file = make_file(bytes, bytes + length);

    pbt_scratch_write(scratch, "copies", file->str, (gssize)file->len);

    g_autoptr(PbCopies) copies = pb_copies_open(path);
    g_autofree char *described = copies ? describe(copies) : NULL;
    if (!copies || pb_copies_are_closed(copies))
        return;
    pb_copies_close(copies, NULL);

    g_autoptr(PbCopies) closed = pb_copies_open(path);
    g_autofree char *again = closed ? describe(closed) : g_strdup("");
    g_assert_true(!closed || (pb_copies_are_closed(closed) && pb_copies_were_cut_off(closed)));
    g_assert_cmpstr(again, ==, described);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const PbtChoice CHOICES[] = {{"frames", check_frames}, {"hunks", check_hunks}, {NULL}};

    return pbt_choice_run(CHOICES, data, size);
}
