#include "store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    MARGIN_DIVISOR = 8,
    MAX_MARGIN_BYTES = 64 * 1024 * 1024,
};

gboolean pb_disk_has_room(const char *directory, guint64 bytes)
{
    struct statvfs disk;

    if (statvfs(directory, &disk) < 0)
        return FALSE;

    const guint64 size = (guint64)disk.f_blocks * disk.f_frsize;
    const guint64 margin = MIN(size / MARGIN_DIVISOR, MAX_MARGIN_BYTES);
    /* A tmpfs without a limit has no size. */
    return size == 0 || (guint64)disk.f_bavail * disk.f_frsize >= bytes + margin;
}

gboolean pb_disk_is_full(int cause)
{
    return cause == ENOSPC || cause == EDQUOT;
}

/* ENOENT is a directory for which there was no room. */
gboolean pb_disk_is_unwritable(int cause)
{
    return pb_disk_is_full(cause) || cause == EROFS || cause == ENOENT;
}

gboolean pb_disk_copy(const char *from, const char *to)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    struct stat st;

    if (stat(from, &st) < 0)
        return errno == ENOENT;
    /* A finished job's age is its record's. */
    return g_file_get_contents(from, &bytes, &length, NULL) &&
           g_file_set_contents_full(to, bytes, (gssize)length,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    S_IRUSR | S_IWUSR, NULL) &&
           utimensat(AT_FDCWD, to, (struct timespec[]){st.st_atim, st.st_mtim}, 0) == 0;
}

GStrv pb_disk_list(const char *directory, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (!directory || (mkdir(directory, S_IRWXU) < 0 && pb_disk_is_unwritable(errno)))
        return g_strv_builder_end(names);

    g_autoptr(GDir) entries = g_dir_open(directory, 0, error);
    if (!entries)
        return NULL;
    for (const char *name; (name = g_dir_read_name(entries));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}
