/* The file of a job's saved copies.
 *
 * Each sample is what the daemon wrote, on x86-64, for "echo new | sudo tee app.conf; sudo mv box
 * moved; sudo chmod 640 key; sudo kill -0 1". Every later release has to open them. */
#include "base/error.h"
#include "store/copies.h"
#include "tests/unit/scratch.h"

#include <string.h>

#define WITH_FOLDERS "copies-format-1-folders"
#define WITHOUT_FOLDERS "copies-format-1"

static GBytes *read_sample(const char *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, name, NULL);
    char *bytes = NULL;
    gsize length = 0;

    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return g_bytes_new_take(bytes, length);
}

static PbCopies *open_bytes(const char *scratch, const char *bytes, gsize length)
{
    g_autofree char *path = g_build_filename(scratch, "copies", NULL);

    pbt_scratch_write(scratch, "copies", bytes, (gssize)length);
    return pb_copies_open(path);
}

static char *describe(const PbCopies *copies)
{
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < deltas->len; i++) {
        const PbDelta *delta = deltas->pdata[i];
        g_autoptr(GBytes) old = pb_copies_read(copies, delta->before);

        g_string_append_printf(out, "%s %o %o %.*s;", strrchr(delta->path, '/'),
                               delta->before->header.mode, delta->after->header.mode,
                               old ? (int)g_bytes_get_size(old) : 0,
                               old ? (const char *)g_bytes_get_data(old, NULL) : "");
    }
    return g_string_free(out, FALSE);
}

static void assert_opens_whole(const char *name, guint32 folder_mode)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autoptr(GBytes) sample = read_sample(name);
    g_autoptr(PbCopies) copies =
        open_bytes(scratch, g_bytes_get_data(sample, NULL), g_bytes_get_size(sample));
    g_autofree char *described = describe(copies);
    g_autofree char *deeds = g_variant_print(pb_copies_get_deeds(copies), FALSE);
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));

    g_assert_cmpstr(described, ==,
                    "/app.conf 100644 100644 old\n;/box 40755 0 ;/file 100644 0 boxed\n;"
                    "/key 100600 100640 ;/moved 0 40755 ;/file 0 100644 ;");
    g_assert_cmpstr(deeds, ==, "[(5, '[ROOT] /usr/bin/kill -0 1')]");
    g_assert_cmpuint(pb_copies_get_owner(copies), ==, 1000);
    g_assert_true(pb_copies_are_closed(copies));
    g_assert_cmpuint(((PbDelta *)deltas->pdata[0])->folder.mode, ==, folder_mode);
}

static void test_format_1_opens_whole(void)
{
    assert_opens_whole(WITH_FOLDERS, 040755);
    assert_opens_whole(WITHOUT_FOLDERS, 0);
}

/* A power cut may leave a shorter file, or one that ends in zeros. */
static void test_any_start_of_it_has_what_came_before(void)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autoptr(GBytes) sample = read_sample(WITH_FOLDERS);
    const gsize size = g_bytes_get_size(sample);
    guint most_pairs = 0;

    for (gsize length = 0; length < size - sizeof(guint64); length++) {
        g_autofree char *bytes = memcpy(g_malloc0(size), g_bytes_get_data(sample, NULL), length);
        g_autoptr(PbCopies) copies = open_bytes(scratch, bytes, length % 2 ? length : size);
        const guint pairs = copies ? pb_deltas_count_pairs(pb_copies_get_deltas(copies)) : 0;
        g_autofree char *described = copies ? describe(copies) : g_strdup("");

        g_assert_true(!copies || !pb_copies_are_closed(copies));
        g_assert_cmpuint(pairs + (length % 2), >=, most_pairs);
        g_assert_true(pairs < 2 || g_str_has_prefix(described, "/app.conf 100644 100644 old\n;"));
        most_pairs = MAX(most_pairs, pairs);
    }
    g_assert_cmpuint(most_pairs, ==, 3);
}

static PbInventory *look_at_a(const PbLabel *label, PbImageHeader header, const char *content)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);

    pb_image_write(out, &(PbImageItem){header, "/a", NULL, content});
    pb_image_write(out, &(PbImageItem){0});
    g_assert_cmpint(fclose(out), ==, 0);

    g_autoptr(GBytes) image = g_bytes_new_take(bytes, length);
    return pb_inventory_new(label, image, NULL, NULL);
}

static PbInventory *make_look(guint pair, gboolean is_after, uid_t uid, guint32 flags,
                              const char *content)
{
    const PbImageHeader header = {.flags = flags | PB_IMAGE_ROOT | (content ? PB_IMAGE_CONTENT : 0),
                                  .mode = 0100600 + pair + is_after,
                                  .size = 3,
                                  .content_bytes = content ? strlen(content) : 0};
    const PbLabel label = {
        pair, is_after, 1, uid ? "postgres" : "root", uid, (const char *const[]){"/a", NULL}};

    return look_at_a(&label, header, content);
}

static void add_pair(PbDeltas *deltas, guint pair, uid_t uid, guint32 flags, const char *content)
{
    for (int is_after = 0; is_after <= 1; is_after++) {
        g_autoptr(PbInventory) look = make_look(pair, is_after, uid, flags, content);

        pb_deltas_add(deltas, look);
    }
}

/* Another account can take over its helper, and describe any file as it likes. */
static void test_one_account_cannot_speak_for_another(void)
{
    PbDeltas *planted = pb_deltas_new();
    PbDeltas *exposed = pb_deltas_new();

    add_pair(planted, 1, 0, PB_IMAGE_BARE, NULL);
    add_pair(planted, 2, 999, 0, "bad");
    g_autoptr(GPtrArray) first = pb_deltas_list(planted);
    g_assert_cmpuint(((PbDelta *)first->pdata[0])->uid, ==, 0);
    g_assert_false(((PbDelta *)first->pdata[0])->before->header.flags & PB_IMAGE_HASHED);

    add_pair(exposed, 1, 0, 0, "key");
    add_pair(exposed, 2, 999, PB_IMAGE_BARE | PB_IMAGE_READ_BY_ALL, NULL);
    g_autoptr(GPtrArray) second = pb_deltas_list(exposed);
    g_assert_false(((PbDelta *)second->pdata[0])->after->header.flags & PB_IMAGE_READ_BY_ALL);
    pb_deltas_free(planted);
    pb_deltas_free(exposed);
}

/* A tree, and `count` files in it that each have another hard link. */
static PbInventory *make_many(guint pair, gboolean is_after, guint count, guint32 flags)
{
    const PbLabel label = {pair, is_after, 1, "postgres", 999, (const char *const[]){"/a", NULL}};
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);

    pb_image_write(out,
                   &(PbImageItem){{.flags = PB_IMAGE_ROOT | PB_IMAGE_TREE, .mode = 040755}, "/a"});
    for (guint i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("/a/%u-%u", pair, i);
        const PbImageHeader header = {.flags = flags | PB_IMAGE_CONTENT | PB_IMAGE_SEEN_BY_ALL,
                                      .mode = 0100600,
                                      .links = 2,
                                      .inode = i / 2,
                                      .content_bytes = 1};

        pb_image_write(out, &(PbImageItem){header, path, NULL, "x"});
    }
    pb_image_write(out, &(PbImageItem){0});
    g_assert_cmpint(fclose(out), ==, 0);

    g_autoptr(GBytes) image = g_bytes_new_take(bytes, length);
    return pb_inventory_new(&label, image, NULL, NULL);
}

static PbCopies *make_copies(const char *scratch)
{
    g_autofree char *path = g_build_filename(scratch, "copies", NULL);

    return pb_copies_new(path, 1000, 1000, g_variant_new_parsed("@" PB_DEEDS_TYPE " []"));
}

static gboolean add_many(PbCopies *copies, guint pair, gboolean is_after, guint count)
{
    g_autoptr(PbInventory) look = make_many(pair, is_after, count, 0);

    return pb_copies_add(copies, look);
}

static void test_a_look_has_no_more_files_than_a_helper_finds(void)
{
    g_autoptr(PbInventory) full = make_many(1, FALSE, PB_IMAGE_MAX_FILES, 0);
    g_autoptr(PbInventory) linked = make_many(1, FALSE, 1, PB_IMAGE_ROOT);

    g_assert_nonnull(full);
    g_assert_nonnull(linked);
    g_assert_null(make_many(1, FALSE, PB_IMAGE_MAX_FILES + 1, 0));
    g_assert_null(make_many(1, FALSE, 2, PB_IMAGE_ROOT));
}

static void test_looks_take_no_memory_without_end(void)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autoptr(PbCopies) copies = make_copies(scratch);
    guint held = 0;

    pb_copies_disown(copies);
    for (guint pair = 1; pair <= 12; pair++) {
        add_many(copies, pair, FALSE, 0);
        add_many(copies, pair, TRUE, PB_IMAGE_MAX_FILES);
        add_many(copies, 100 + pair, FALSE, PB_IMAGE_MAX_FILES);
    }

    g_autoptr(GPtrArray) changed = pb_deltas_list(pb_copies_get_deltas(copies));
    g_autoptr(GPtrArray) open = pb_deltas_list_open(pb_copies_get_deltas(copies));
    for (guint i = 0; i < open->len; i++)
        held += pb_inventory_get_items(open->pdata[i])->len;
    g_assert_cmpuint(changed->len, >=, PB_IMAGE_MAX_FILES);
    g_assert_cmpuint(changed->len + held, <, PB_IMAGE_SPARE_BYTES / (2 * sizeof(PbImageHeader)));
    g_assert_cmpuint(pb_deltas_get_gaps(pb_copies_get_deltas(copies))->len, ==, 1);
}

static void test_nothing_is_written_once_it_is_disowned(void)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autoptr(PbCopies) copies = make_copies(scratch);

    g_assert_true(add_many(copies, 1, FALSE, 1));
    pb_copies_disown(copies);
    g_assert_false(pb_copies_keep((const guint8[PB_HASH_BYTES]){0}, "x", 1, copies));
    g_assert_false(add_many(copies, 1, TRUE, 1));
}

/* Of "/a", whatever the plan named for that account. */
static void add_look(PbDeltas *deltas, guint pair, gboolean is_after, uid_t uid, uid_t owner,
                     const char *content)
{
    const PbImageHeader header = {.flags = PB_IMAGE_ROOT | PB_IMAGE_CONTENT,
                                  .mode = 0100600,
                                  .uid = owner,
                                  .content_bytes = strlen(content)};
    const PbLabel label = {pair, is_after,
                           1,    uid ? "postgres" : "root",
                           uid,  (const char *const[]){uid ? "/own" : "/a", NULL}};
    g_autoptr(PbInventory) look = look_at_a(&label, header, content);

    pb_deltas_add(deltas, look);
}

static void test_a_delta_has_the_name_that_its_account_gave(void)
{
    PbDeltas *deltas = pb_deltas_new();

    add_look(deltas, 1, FALSE, 0, 0, "old");
    add_look(deltas, 2, FALSE, 999, 0, "old");
    add_look(deltas, 2, TRUE, 999, 0, "new");
    add_look(deltas, 1, TRUE, 0, 0, "new");
    g_autoptr(GPtrArray) list = pb_deltas_list(deltas);
    g_assert_cmpstr(((PbDelta *)list->pdata[0])->user, ==, "root");
    g_assert_cmpstr(((PbDelta *)list->pdata[0])->named, ==, "/a");
    pb_deltas_free(deltas);
}

static void test_another_account_tells_only_of_its_own_file(void)
{
    static const struct {
        uid_t left;    /* its owner as root left it */
        uid_t claimed; /* and as postgres says */
        const char *counts;
    } CASES[] = {{0, 0, "new"}, {0, 999, "new"}, {999, 0, "new"}, {999, 999, "newer"}};

    for (gsize i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        PbDeltas *deltas = pb_deltas_new();
        const gboolean encloses = i % 2;
        guint8 hash[PB_HASH_BYTES];

        if (encloses)
            add_look(deltas, 2, FALSE, 999, CASES[i / 2].left, "old");
        add_look(deltas, 1, FALSE, 0, CASES[i / 2].left, "old");
        add_look(deltas, 1, TRUE, 0, CASES[i / 2].left, "new");
        if (!encloses)
            add_look(deltas, 2, FALSE, 999, CASES[i / 2].left, "new");
        add_look(deltas, 2, TRUE, 999, CASES[i / 2].claimed, "newer");

        g_autoptr(GPtrArray) list = pb_deltas_list(deltas);
        pb_hash_bytes(CASES[i / 2].counts, strlen(CASES[i / 2].counts), hash);
        g_assert_cmpmem(((PbDelta *)list->pdata[0])->after->content, sizeof hash, hash,
                        sizeof hash);
        pb_deltas_free(deltas);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/copies-file/format-1-opens-whole", test_format_1_opens_whole);
    g_test_add_func("/copies-file/any-start-of-it-has-what-came-before",
                    test_any_start_of_it_has_what_came_before);
    g_test_add_func("/copies-file/one-account-cannot-speak-for-another",
                    test_one_account_cannot_speak_for_another);
    g_test_add_func("/copies-file/a-look-has-no-more-files-than-a-helper-finds",
                    test_a_look_has_no_more_files_than_a_helper_finds);
    g_test_add_func("/copies-file/looks-take-no-memory-without-end",
                    test_looks_take_no_memory_without_end);
    g_test_add_func("/copies-file/nothing-is-written-once-it-is-disowned",
                    test_nothing_is_written_once_it_is_disowned);
    g_test_add_func("/copies-file/a-delta-has-the-name-that-its-account-gave",
                    test_a_delta_has_the_name_that_its_account_gave);
    g_test_add_func("/copies-file/another-account-tells-only-of-its-own-file",
                    test_another_account_tells_only_of_its_own_file);
    return g_test_run();
}
