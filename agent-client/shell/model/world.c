#include "agent-client/shell/model/world.h"

#include "base/caller.h"
#include "base/setting.h"
#include "build-config.h"
#include "plan/language/bounds.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MAX_ENTRY_BYTES = 16384,
    MAX_GROUPS = 1024,
    OWNER_SHIFT = 6,
    GROUP_SHIFT = 3,
    MAX_PUBLIC_BYTES = 64 * 1024,
};

void pb_shell_account_free(PbShellAccount *account)
{
    g_free(account->name);
    g_free(account->home);
    g_free(account->shell);
    g_free(account->group);
    g_free(account);
}

static char *name_group(gid_t gid)
{
    char buffer[MAX_ENTRY_BYTES];
    struct group storage;
    struct group *entry = NULL;

    getgrgid_r(gid, &storage, buffer, sizeof buffer, &entry);
    return entry ? g_strdup(entry->gr_name) : NULL;
}

static PbShellAccount *find_user(const char *user)
{
    char buffer[MAX_ENTRY_BYTES];
    struct passwd storage;
    struct passwd *entry = NULL;
    PbShellAccount *account;

    if (user)
        getpwnam_r(user, &storage, buffer, sizeof buffer, &entry);
    else
        getpwuid_r(pb_caller_get_uid(), &storage, buffer, sizeof buffer, &entry);
    if (!entry)
        return NULL;
    account = g_new(PbShellAccount, 1);
    *account = (PbShellAccount){g_strdup(entry->pw_name),
                                g_strdup(entry->pw_dir),
                                g_strdup(entry->pw_shell),
                                entry->pw_uid,
                                entry->pw_gid,
                                name_group(entry->pw_gid)};
    return account;
}

/* A group that does not exist is for the broker to refuse. */
static PbShellAccount *find_account(const char *identity)
{
    g_auto(GStrv) parts = g_strsplit(identity ? identity : "", ":", 2);
    PbShellAccount *account = find_user(parts[0] && *parts[0] ? parts[0] : NULL);
    char buffer[MAX_ENTRY_BYTES];
    struct group storage;
    struct group *entry = NULL;

    if (account && parts[0] && parts[1])
        getgrnam_r(parts[1], &storage, buffer, sizeof buffer, &entry);
    if (entry) {
        g_free(account->group);
        account->group = g_strdup(entry->gr_name);
        account->gid = entry->gr_gid;
    }
    return account;
}

static PbPathKind inspect(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        if (errno == EACCES)
            return PB_PATH_HIDDEN;
        return lstat(path, &status) == 0 ? PB_PATH_OTHER : PB_PATH_MISSING;
    }
    if (S_ISDIR(status.st_mode))
        return PB_PATH_DIRECTORY;
    return access(path, X_OK) == 0 ? PB_PATH_PROGRAM : PB_PATH_OTHER;
}

static GStrv list(const char *directory)
{
    g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (!dir)
        return NULL;
    for (const char *name; (name = g_dir_read_name(dir));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static char *resolve(const char *path)
{
    return realpath(path, NULL);
}

static char *read_link(const char *path)
{
    return g_file_read_link(path, NULL);
}

static char *get_search_path(void)
{
    char *path = pb_setting_peek(PB_CONFIG_FILE, "Path");

    return path ? path : g_strdup(PB_DEFAULT_PATH);
}

static char *get_secret_names(void)
{
    return pb_setting_peek(PB_CONFIG_FILE, "SecretEnvironment");
}

static gboolean mode_permits(const PbShellAccount *account, const char *path, unsigned mode)
{
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;
    struct stat status;

    if (stat(path, &status) < 0)
        return FALSE;
    if (status.st_uid == account->uid)
        return ((status.st_mode >> OWNER_SHIFT) & mode) == mode;
    /* With an access control list, the group's bits are the most that any entry grants. */
    if (((status.st_mode >> GROUP_SHIFT) & mode) == mode &&
        getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return TRUE;
    if (getgrouplist(account->name, account->gid, groups, &count) < 0)
        count = 0;
    for (int i = 0; i < count; i++) {
        if (groups[i] == status.st_gid)
            return ((status.st_mode >> GROUP_SHIFT) & mode) == mode;
    }
    return (status.st_mode & mode) == mode;
}

static gboolean permits(const char *user, const char *directory, int mode)
{
    g_autoptr(PbShellAccount) account = user ? find_account(user) : NULL;
    g_autofree char *path = resolve(directory);

    if (!user)
        return access(directory, mode) == 0;
    if (!account || !path)
        return FALSE;
    if (account->uid == 0)
        return TRUE;
    while (mode_permits(account, path, (unsigned)mode)) {
        char *parent;

        if (g_str_equal(path, "/"))
            return TRUE;
        parent = g_path_get_dirname(path);
        g_free(path);
        path = parent;
        mode = X_OK;
    }
    return FALSE;
}

/* Whether everyone can reach it, and only root can change what is there. */
static gboolean is_public(const char *path, mode_t access_bit)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status;

    return lstat(path, &status) == 0 && status.st_uid == 0 && (status.st_mode & access_bit) &&
           (access_bit == S_IXOTH ? S_ISDIR(status.st_mode)
                                  : S_ISREG(status.st_mode) && status.st_size > 0) &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
           (g_str_equal(path, "/") || is_public(parent, S_IXOTH));
}

static char *read_public(const char *path)
{
    g_autofree char *real = resolve(path);
    g_autofree char *text = NULL;
    struct stat status;
    gsize length = 0;

    /* The kernel's own files say more to some readers than to others. */
    if (!real || g_str_has_prefix(real, "/proc/") || g_str_has_prefix(real, "/sys/") ||
        !is_public(real, S_IROTH) || stat(real, &status) < 0 || status.st_size > MAX_PUBLIC_BYTES ||
        !g_file_get_contents(real, &text, &length, NULL) || strlen(text) != length)
        return NULL;
    return g_steal_pointer(&text);
}

static char *ask(const char *const *argv)
{
    static const char *const environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", NULL};
    g_autofree char *output = NULL;
    int status = 0;

    if (!g_spawn_sync("/", (char **)argv, (char **)environment,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &output, NULL, &status, NULL) ||
        status != 0)
        return NULL;
    return g_steal_pointer(&output);
}

const PbShellWorld *pb_shell_world_get_real(void)
{
    static const PbShellWorld world = {inspect,     list,         resolve,         read_link,
                                       permits,     find_account, get_search_path, get_secret_names,
                                       read_public, ask};

    return &world;
}
