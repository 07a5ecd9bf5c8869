#include "tests/unit/scratch.h"

#include <ftw.h>
#include <stdio.h>

PbtScratch *pbt_scratch_new(void)
{
    char *scratch = g_dir_make_tmp("planbroker-test-XXXXXX", NULL);

    g_assert_nonnull(scratch);
    return scratch;
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *place)
{
    return remove(path);
}

void pbt_scratch_free(PbtScratch *scratch)
{
    g_assert_no_errno(nftw(scratch, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT));
    g_free(scratch);
}

void pbt_scratch_write(const char *directory, const char *name, const char *bytes, gssize length)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    g_assert_no_errno(g_mkdir_with_parents(parent, 0755));
    g_assert_true(
        g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

gboolean pbt_scratch_has(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}
