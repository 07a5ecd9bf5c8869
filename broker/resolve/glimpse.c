#include "resolve/glimpse.h"

#include "common/cleanup.h"
#include "common/exposure.h"
#include "common/open-file.h"
#include "common/walk.h"
#include "plan/bound/writes.h"
#include "plan/language/compile.h"
#include "spawn/diff.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

typedef struct {
    PbImageFlags manner;
    uid_t identity;
    PbAllowance *left;
} Measure;

/* The directory that holds what `path` leads to, if everyone can enter it. */
static int open_parent(PbWalk *walk, const char *path, char name[NAME_MAX + 1])
{
    pb_autofd int directory = pb_walk_parent(walk, path, name);

    return directory >= 0 && !pb_path_is_of_kernel(walk->path) &&
                   pb_exposure_reaches(walk->path, directory, PB_EVERYONE)
               ? pb_fd_steal(&directory)
               : -1;
}

/* `walk` then tells whether somebody other than root decides what the file holds. */
static GBytes *read_public(const char *path, PbWalk *walk)
{
    char name[NAME_MAX + 1];
    struct stat st;

    *walk = (PbWalk){.links = PB_LINKS_TRUSTED, .hide_own = true};
    pb_autofd int directory = open_parent(walk, path, name);
    pb_autofd int fd =
        directory < 0 ? -1 : openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size > PB_MAX_DIFFED_BYTES ||
        (walk->changeable && st.st_nlink != 1) ||
        !pb_exposure_grants(fd, &st, PB_EVERYONE, S_IROTH))
        return NULL;
    walk->changeable |= pb_walk_others_can_change(fd, &st, 0);

    char held[PB_FD_PATH_SIZE];
    pb_autofd int reader = open(pb_fd_path(fd, held), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *bytes = g_malloc((gsize)st.st_size + 1);
    return read(reader, bytes, (gsize)st.st_size + 1) == st.st_size
               ? g_bytes_new_take(g_steal_pointer(&bytes), (gsize)st.st_size)
               : NULL;
}

GBytes *pb_glimpse_read(const char *path)
{
    PbWalk walk;

    return read_public(path, &walk);
}

static gboolean compare(PbDiff *diff, GBytes *old, PbHunkRoom *left)
{
    GByteArray *new = diff->appends ? g_bytes_unref_to_array(g_bytes_ref(old)) : g_byte_array_new();
    g_autoptr(GBytes) whole = g_byte_array_free_to_bytes(
        g_byte_array_append(new, (const guint8 *)diff->text, (guint)strlen(diff->text)));

    diff->hunks = pb_diff_texts(old, whole);
    if (diff->hunks && !pb_hunks_take_room(diff->hunks, left))
        g_clear_pointer(&diff->hunks, g_free);
    diff->base = diff->hunks ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, old) : NULL;
    return diff->hunks != NULL;
}

gboolean pb_glimpse_make_diff(PbDiff *diff, PbHunkRoom *left)
{
    PbWalk walk;
    g_autoptr(GBytes) old = read_public(diff->path, &walk);

    /* The lines that a diff leaves out must not be the requester's own work. */
    if (walk.changeable)
        g_ptr_array_set_size(diff->sources, 0);
    return old && compare(diff, old, left);
}

PbDiff *pb_glimpse_renew_diff(const PbDiff *diff)
{
    g_autoptr(GBytes) now = pb_glimpse_read(diff->path);
    g_autofree char *base = now ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, now) : NULL;

    if (g_strcmp0(base, diff->base) == 0)
        return NULL;

    PbDiff *renewed = pb_diff_new(diff->path, diff->text, diff->appends);
    const PbHunkRoom had = pb_hunks_measure(diff->hunks);
    if (now)
        compare(renewed, now,
                &(PbHunkRoom){MAX(had.bytes, PB_MAX_HUNK_BYTES / PB_MAX_DIFFS),
                              MAX(had.lines, PB_MAX_HUNK_LINES / PB_MAX_DIFFS)});
    return renewed;
}

static int measure(const Measure *how, int parent, const char *name, gboolean changeable,
                   guint level);

/* NOLINTBEGIN(misc-no-recursion): bounded by PB_IMAGE_MAX_LEVELS */
static int measure_directory(const Measure *how, int fd, gboolean changeable, guint level)
{
    DIR *directory = fdopendir(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    int obstacle = 0;

    for (const struct dirent *entry; directory && !obstacle && (entry = readdir(directory));) {
        if (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, ".."))
            continue;
        if (changeable)
            obstacle = ENOTEMPTY;
        else if (level >= PB_IMAGE_MAX_LEVELS || how->left->files == 0)
            obstacle = E2BIG;
        else if (how->left->files--)
            obstacle = measure(how, fd, entry->d_name, FALSE, level + 1);
    }
    if (directory)
        closedir(directory);
    return obstacle;
}

static int measure(const Measure *how, int parent, const char *name, gboolean changeable,
                   guint level)
{
    pb_autofd int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return 0;
    if (S_ISDIR(st.st_mode) && (how->manner & PB_IMAGE_TREE) &&
        pb_exposure_grants(fd, &st, PB_EVERYONE, S_IROTH | S_IXOTH))
        return measure_directory(
            how, fd, changeable || pb_walk_others_can_change(fd, &st, how->identity), level);
    if (!S_ISREG(st.st_mode) || (how->manner & PB_IMAGE_BARE))
        return 0;
    if ((guint64)st.st_size > how->left->bytes)
        return EFBIG;
    how->left->bytes -= (guint64)st.st_size;
    return 0;
}
/* NOLINTEND(misc-no-recursion) */

static int measure_path(const Measure *how, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(folder, ".", NULL);
    PbWalk walk = {.identity = how->identity, .links = PB_LINKS_TRUSTED, .hide_own = true};
    const gboolean follows = how->manner & PB_IMAGE_FOLLOW;
    char name[NAME_MAX + 1];
    pb_autofd int directory = open_parent(&walk, follows ? path : beside, name);

    if (directory < 0)
        return errno == PB_WALK_UNSAFE ? PB_WALK_UNSAFE : 0;
    return measure(how, directory, follows ? name : strrchr(path, '/') + 1, walk.changeable, 0);
}

int pb_glimpse_find_obstacle(const PbSpot *spot, uid_t identity, PbAllowance *left)
{
    PbWalk walk = {.identity = identity, .links = PB_LINKS_TRUSTED, .hide_own = true};
    g_autofree char *inner = spot->inside ? g_build_filename(spot->path, spot->inside, NULL) : NULL;
    pb_autofd int outer = inner ? pb_walk_path(&walk, spot->path) : -1;
    struct stat st;

    return measure_path(&(Measure){spot->manner, identity, left},
                        outer >= 0 && fstat(outer, &st) == 0 && S_ISDIR(st.st_mode) ? inner
                                                                                    : spot->path);
}
