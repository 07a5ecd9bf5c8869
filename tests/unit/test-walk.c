/* The safe path walk, in a tree that belongs to OWNER:
 *
 *   /safe/file  /safe/sub/  /safe/link -> file  /safe/to-shared -> /shared
 *   /shared/ (mode 1777)  /shared/file  /shared/sub/file  /shared/link -> /safe/file
 *   /shared/to-safe -> ../safe */
#include "common/cleanup.h"
#include "common/walk.h"
#include "tests/unit/private-root.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OWNER = 1000,
    STRANGER = 1001,
};

static void plant(void)
{
    pbt_scratch_write("/", "safe/file", "kept", -1);
    pbt_scratch_write("/", "shared/file", "kept", -1);
    pbt_scratch_write("/", "shared/sub/file", "kept", -1);
    g_assert_no_errno(mkdir("/safe/sub", 0755));
    g_assert_no_errno(chmod("/shared", 01777));
    g_assert_no_errno(symlink("file", "/safe/link"));
    g_assert_no_errno(symlink("/shared", "/safe/to-shared"));
    g_assert_no_errno(symlink("/safe/file", "/shared/link"));
    g_assert_no_errno(symlink("../safe", "/shared/to-safe"));
}

static void assert_leads(PbLinks links, const char *path, const char *real, bool changeable)
{
    PbWalk walk = {.identity = OWNER, .links = links};
    pb_autofd int fd = pb_walk_path(&walk, path);

    g_assert_no_errno(fd);
    g_assert_cmpstr(walk.path, ==, real);
    g_assert_cmpint(walk.changeable, ==, changeable);
}

static void assert_fails(PbLinks links, const char *path, int error)
{
    PbWalk walk = {.identity = OWNER, .links = links};
    const int found = pb_walk_path(&walk, path) < 0 ? errno : 0;

    g_assert_cmpint(found, ==, error);
}

static void names_that_others_can_change_are_flagged(void)
{
    PbWalk walk = {.identity = STRANGER};
    pb_autofd int fd = pb_walk_path(&walk, "/safe/file");

    g_assert_true(fd >= 0 && walk.changeable);
    assert_leads(PB_LINKS_ALL, "/", "/", false);
    assert_leads(PB_LINKS_ALL, "//safe/./sub/../link", "/safe/file", false);
    assert_leads(PB_LINKS_ALL, "/shared/sub/file", "/shared/sub/file", true);
    assert_leads(PB_LINKS_ALL, "/shared/link", "/safe/file", true);
    assert_leads(PB_LINKS_ALL, "/safe/to-shared/../safe/file", "/safe/file", true);
    g_assert_no_errno(chmod("/safe/file", 0664));
    assert_leads(PB_LINKS_ALL, "/safe/link", "/safe/file", true);
    g_assert_no_errno(chmod("/safe", 0757));
    assert_leads(PB_LINKS_ALL, "/safe/sub", "/safe/sub", true);
}

static void links_are_followed_only_as_far_as_trusted(void)
{
    assert_leads(PB_LINKS_TRUSTED, "/safe/link", "/safe/file", false);
    assert_leads(PB_LINKS_TRUSTED, "/safe/to-shared/file", "/shared/file", true);
    assert_fails(PB_LINKS_TRUSTED, "/shared/link", PB_WALK_UNSAFE);
    assert_fails(PB_LINKS_TRUSTED, "/shared/to-safe/file", PB_WALK_UNSAFE);
    assert_fails(PB_LINKS_TRUSTED, "/safe/to-shared/link", PB_WALK_UNSAFE);
    assert_leads(PB_LINKS_NONE, "/safe/file", "/safe/file", false);
    assert_fails(PB_LINKS_NONE, "/safe/link", PB_WALK_UNSAFE);
}

static void assert_same_as_kernel(const char *path)
{
    PbWalk walk = {.identity = OWNER, .links = PB_LINKS_ALL};
    struct stat expected;
    struct stat st;
    const int error = stat(path, &expected) < 0 ? errno : 0;
    pb_autofd int fd = pb_walk_path(&walk, path);

    if ((fd < 0 ? errno : 0) != error)
        g_error("%s: %s, but the kernel says %s", path, fd < 0 ? g_strerror(errno) : "found",
                g_strerror(error));
    if (fd >= 0) {
        g_assert_true(fstat(fd, &st) == 0 && st.st_ino == expected.st_ino);
        g_assert_true(lstat(walk.path, &st) == 0 && st.st_ino == expected.st_ino);
    }
}

static void walk_all_beneath(const char *path, int depth)
{
    static const char *const NAMES[] = {"",        ".",         "..",   "safe",
                                        "shared",  "sub",       "file", "link",
                                        "to-safe", "to-shared", "loop", "dangling"};

    for (gsize i = 0; depth > 0 && i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *longer = g_strconcat(path, "/", NAMES[i], NULL);

        assert_same_as_kernel(longer);
        walk_all_beneath(longer, depth - 1);
    }
}

static void every_short_path_leads_where_the_kernel_goes(void)
{
    const int first_free = dup(STDERR_FILENO);

    close(first_free);
    g_assert_no_errno(symlink("loop", "/safe/loop"));
    g_assert_no_errno(symlink("sub/absent", "/safe/dangling"));
    walk_all_beneath("", 4);
    g_assert_cmpint(dup(STDERR_FILENO), ==, first_free);
}

static void overlong_and_relative_paths_are_refused(void)
{
    g_autofree char *slashes = g_strnfill(PATH_MAX, '/');
    g_autofree char *name = g_strnfill(NAME_MAX + 2, 'a');

    name[0] = '/';
    assert_fails(PB_LINKS_ALL, "safe", EINVAL);
    assert_fails(PB_LINKS_ALL, "", EINVAL);
    assert_fails(PB_LINKS_ALL, name, ENAMETOOLONG);
    assert_fails(PB_LINKS_ALL, slashes, ENAMETOOLONG);
    assert_leads(PB_LINKS_ALL, slashes + 1, "/", false);
    g_assert_no_errno(symlink(slashes + 1, "/long"));
    assert_leads(PB_LINKS_ALL, "/long", "/", false);
    assert_fails(PB_LINKS_ALL, "/long/", ENAMETOOLONG);
}

static void the_parent_is_that_of_the_real_file(void)
{
    static const char *const CASES[][3] = {
        {"/safe/sub/new", "/safe/sub", "new"},
        {"/shared/link", "/safe", "file"},
        {"/shared/to-safe/new", "/safe", "new"},
    };
    PbWalk walk = {.identity = OWNER, .links = PB_LINKS_ALL};
    char name[NAME_MAX + 1];

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        pb_autofd int fd = pb_walk_parent(&walk, CASES[i][0], name);

        g_assert_no_errno(fd);
        g_assert_cmpstr(walk.path, ==, CASES[i][1]);
        g_assert_cmpstr(name, ==, CASES[i][2]);
    }
    g_assert_true(pb_walk_parent(&walk, "/safe/absent/new", name) < 0 && errno == ENOENT);
}

/* Returns errno, or 0. */
static int try_open(const char *path, int flags)
{
    PbWalk walk = {.identity = OWNER, .links = PB_LINKS_TRUSTED};
    pb_autofd int fd = pb_walk_open(&walk, path, flags, 0644);

    if (fd < 0)
        return errno;
    g_assert_cmpint(fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK), ==,
                    flags & (O_ACCMODE | O_APPEND));
    g_assert_cmpint(fcntl(fd, F_GETFD), ==, FD_CLOEXEC);
    return 0;
}

static off_t size_of(const char *path)
{
    struct stat st;

    return stat(path, &st) == 0 ? st.st_size : -1;
}

static void nothing_planted_is_opened_or_truncated(void)
{
    static const char *const PLANTED[] = {"/shared/link", "/shared/hard", "/shared/fifo",
                                          "/shared/dangling", "/shared/to-safe/file"};

    g_assert_no_errno(link("/safe/file", "/shared/hard"));
    g_assert_no_errno(mkfifo("/shared/fifo", 0644));
    g_assert_no_errno(symlink("/safe/new", "/shared/dangling"));
    for (gsize i = 0; i < G_N_ELEMENTS(PLANTED); i++) {
        g_assert_cmpint(try_open(PLANTED[i], O_RDONLY), ==, PB_WALK_UNSAFE);
        g_assert_cmpint(try_open(PLANTED[i], O_WRONLY | O_CREAT | O_TRUNC), ==, PB_WALK_UNSAFE);
    }
    g_assert_cmpint(size_of("/safe/file"), ==, 4);
    g_assert_cmpint(size_of("/safe/new"), ==, -1);
    g_assert_cmpint(try_open("/shared/sub", O_RDONLY), ==, EISDIR);
    g_assert_cmpint(try_open("/safe/file", O_RDONLY), ==, 0);
}

static void plain_files_open_as_asked(void)
{
    g_assert_cmpint(try_open("/shared/file", O_WRONLY | O_CREAT | O_APPEND), ==, 0);
    g_assert_cmpint(size_of("/shared/file"), ==, 4);
    g_assert_cmpint(try_open("/shared/file", O_WRONLY | O_CREAT | O_TRUNC), ==, 0);
    g_assert_cmpint(size_of("/shared/file"), ==, 0);
    g_assert_cmpint(try_open("/shared/new", O_RDONLY), ==, ENOENT);
    g_assert_cmpint(try_open("/shared/new", O_WRONLY | O_CREAT), ==, 0);
    g_assert_cmpint(try_open("/safe/link", O_WRONLY | O_TRUNC), ==, 0);
    g_assert_cmpint(size_of("/safe/file"), ==, 0);
}

static void the_callers_own_directories_can_be_hidden(void)
{
    PbWalk walk = {.identity = OWNER, .hide_own = true};

    g_assert_true(pb_walk_path(&walk, "/safe/file") < 0 && errno == EACCES);
    g_assert_true(pb_walk_path(&walk, "/safe/absent") < 0 && errno == EACCES);
}

static void test_no_link_under_proc_is_followed(void)
{
    assert_fails(PB_LINKS_ALL, "/proc/self/cwd", PB_WALK_UNSAFE);
}

static void (*story)(void);

static void plant_and_tell(void)
{
    plant();
    story();
}

static void run_in_tree(gconstpointer data)
{
    story = (void (*)(void))data;
    pbt_in_private_root(OWNER, plant_and_tell);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/walk/names-that-others-can-change-are-flagged",
                         names_that_others_can_change_are_flagged, run_in_tree);
    g_test_add_data_func("/walk/links-are-followed-only-as-far-as-trusted",
                         links_are_followed_only_as_far_as_trusted, run_in_tree);
    g_test_add_data_func("/walk/every-short-path-leads-where-the-kernel-goes",
                         every_short_path_leads_where_the_kernel_goes, run_in_tree);
    g_test_add_data_func("/walk/overlong-and-relative-paths-are-refused",
                         overlong_and_relative_paths_are_refused, run_in_tree);
    g_test_add_data_func("/walk/the-parent-is-that-of-the-real-file",
                         the_parent_is_that_of_the_real_file, run_in_tree);
    g_test_add_data_func("/walk/nothing-planted-is-opened-or-truncated",
                         nothing_planted_is_opened_or_truncated, run_in_tree);
    g_test_add_data_func("/walk/plain-files-open-as-asked", plain_files_open_as_asked, run_in_tree);
    g_test_add_data_func("/walk/the-callers-own-directories-can-be-hidden",
                         the_callers_own_directories_can_be_hidden, run_in_tree);
    g_test_add_func("/walk/no-link-under-proc-is-followed", test_no_link_under_proc_is_followed);
    return g_test_run();
}
