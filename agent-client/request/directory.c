#include "agent-client/request/directory.h"

#include "base/error.h"
#include "base/text.h"
#include "common/cleanup.h"
#include "common/walk.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

static mode_t first_umask;

/* The only way to read it is to set it, which is safe only before there are threads. */
__attribute__((constructor)) static void read_umask(void)
{
    first_umask = umask(0);
    umask(first_umask);
}

char *pb_directory_make_absolute(const char *path, PbAudience audience, GError **error)
{
    const char *advice = audience == PB_AUDIENCE_TOOL ? "choose one with cwd" : _("go to another");
    g_autofree char *base = NULL;

    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/")) {
        base = g_build_filename(g_get_home_dir(), path + 1, NULL);
        return g_canonicalize_filename(base, "/");
    }
    if (g_path_is_absolute(path))
        return g_strdup(path);
    base = getcwd(NULL, 0);
    if (!base) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, _("cannot find the current directory: %s; %s"),
                g_strerror(errno), advice);
        return NULL;
    }

    g_autofree char *absolute = g_canonicalize_filename(path, base);
    if (g_utf8_validate(absolute, -1, NULL))
        return g_steal_pointer(&absolute);

    g_autofree char *excerpt = pb_text_excerpt(absolute);
    pb_fail(error, PB_ERROR_INVALID_REQUEST,
            _("the name of the directory %s is not UTF-8, and a plan holds only UTF-8 text; %s"),
            excerpt, advice);
    return NULL;
}

char *pb_directory_avoid_links(const char *directory)
{
    PbWalk walk = {.identity = 0, .links = PB_LINKS_TRUSTED};
    g_autofree char *plain = g_canonicalize_filename(directory, "/");
    pb_autofd int fd = pb_walk_path(&walk, plain);
    g_autofree char *real = fd < 0 && errno == PB_WALK_UNSAFE ? realpath(plain, NULL) : NULL;

    return g_strdup(real && g_utf8_validate(real, -1, NULL) ? real : directory);
}

guint pb_directory_get_umask(void)
{
    return first_umask;
}
