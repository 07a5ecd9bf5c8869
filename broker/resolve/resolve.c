#include "resolve/resolve.h"

#include "base/error.h"
#include "common/cleanup.h"
#include "common/walk.h"
#include "plan/bound/reach.h"
#include "resolve/logs.h"
#include "resolve/seal.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PASSWD_BYTES = 16384,
    GROUP_BYTES = 1024 * 1024, /* an entry lists its members */
};

/* By `name`, or without one by `uid`. An account that does not exist is no error. */
static PbAccount *look_up(const char *name, uid_t uid, GError **error)
{
    char buffer[PASSWD_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    const int code = name ? getpwnam_r(name, &entry, buffer, sizeof buffer, &found)
                          : getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);

    if (code == EMFILE || code == ENFILE || code == ENOMEM || code == EIO)
        pb_fail(error, PB_ERROR_FAILED,
                "the broker cannot read the user database (%s), so no job was made; try again",
                g_strerror(code));
    if (!found || !g_utf8_validate(entry.pw_name, -1, NULL))
        return NULL;
    return pb_account_new(entry.pw_name, entry.pw_dir, entry.pw_uid, entry.pw_gid,
                          entry.pw_uid == 0 || entry.pw_uid == geteuid());
}

PbAccount *pb_resolve_uid(uid_t uid)
{
    return look_up(NULL, uid, NULL);
}

PbAccount *pb_resolve_login(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/loginuid", pid);
    g_autofree char *text = NULL;
    guint64 uid = 0;

    if (!g_file_get_contents(path, &text, NULL, NULL) ||
        !g_ascii_string_to_unsigned(text, 10, 0, (uid_t)-1 - 1, &uid, NULL))
        return NULL;
    return pb_resolve_uid((uid_t)uid);
}

static gboolean take_group(PbAccount *account, const char *name)
{
    g_autofree char *buffer = g_malloc(GROUP_BYTES);
    struct group entry;
    struct group *found = NULL;

    getgrnam_r(name, &entry, buffer, GROUP_BYTES, &found);
    if (found)
        pb_account_set_group(account, name, entry.gr_gid);
    return found != NULL;
}

/* `name` is "USER", "USER:GROUP", or ":GROUP" for the requester. */
static PbAccount *look_up_identity(const PbFacts *facts, const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 2);
    g_autoptr(PbAccount) account = look_up(*parts[0] ? parts[0] : facts->requester->name, 0, error);

    return account && (!parts[1] || take_group(account, parts[1])) ? g_steal_pointer(&account)
                                                                   : NULL;
}

static void add_account(PbFacts *facts, const char *name, GError **error)
{
    PbAccount *account = name && !*error && !pb_facts_find_account(facts, name)
                             ? look_up_identity(facts, name, error)
                             : NULL;

    if (account)
        g_hash_table_insert(facts->accounts, g_strdup(name), account);
}

/* Fills in `program` for one candidate. The step starts the canonical name, so only that name
 * and what it leads to count towards "changeable". */
static void examine(const char *path, uid_t identity, gboolean must_be_executable,
                    PbProgram *program)
{
    PbWalk walk = {.identity = identity, .links = PB_LINKS_ALL, .hide_own = true};
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *canonical = NULL;
    pb_autofd int fd = pb_walk_path(&walk, directory);
    struct stat st;

    if (fd >= 0) {
        canonical = g_build_filename(walk.path, strrchr(path, '/'), NULL);
        pb_fd_close(&fd);
        fd = pb_walk_path(&walk, canonical);
    }
    program->missing = fd < 0 && (errno == ENOENT || errno == ENOTDIR);
    program->changeable = walk.changeable;
    if (fd < 0 || !g_utf8_validate(canonical, -1, NULL))
        return;
    if (must_be_executable && (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) ||
                               !(st.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))) {
        program->missing = TRUE;
        return;
    }
    program->is_link = !g_str_equal(canonical, walk.path);
    program->path = g_steal_pointer(&canonical);
    program->real_name = g_path_get_basename(walk.path);
}

static void search(const char *name, char **directories, uid_t identity, PbProgram *program)
{
    gboolean changeable = FALSE;
    gboolean missing = TRUE;

    for (gsize i = 0; directories[i]; i++) {
        g_autofree char *path = g_build_filename(directories[i], name, NULL);

        examine(path, identity, TRUE, program);
        if (program->path)
            return;
        changeable |= program->changeable;
        missing &= program->missing;
    }
    program->changeable = changeable;
    program->missing = missing;
}

/* `found` has the plan's earlier searches, by identity and name. */
static void search_once(const char *name, char **directories, uid_t identity, GHashTable *found,
                        PbProgram *program)
{
    g_autofree char *key = g_strdup_printf("%u/%s", identity, name);
    const PbProgram *same = g_hash_table_lookup(found, key);

    if (same) {
        *program = (PbProgram){g_strdup(same->path), g_strdup(same->real_name), same->changeable,
                               same->missing, same->is_link};
        return;
    }
    search(name, directories, identity, program);
    g_hash_table_insert(found, g_steal_pointer(&key), program);
}

static void resolve_program(const PbCompiledStep *step, char **directories, uid_t identity,
                            GHashTable *found, PbProgram *program)
{
    if (!step->path)
        search_once(step->node->words[0], directories, identity, found, program);
    else if (!step->context.workspace)
        examine(step->path, identity, FALSE, program);
    else
        program->path = g_strdup(step->path); /* a name that only the sandbox can judge */
}

static PbSightKind classify(const struct stat *st, uid_t identity)
{
    /* A wrapper passes over a file that it may not execute. Groups are not known here. */
    const mode_t execute = identity == 0            ? S_IXUSR | S_IXGRP | S_IXOTH
                           : identity == st->st_uid ? S_IXUSR
                                                    : S_IXOTH;

    if (S_ISREG(st->st_mode))
        return st->st_mode & execute ? PB_SIGHT_PROGRAM : PB_SIGHT_FILE;
    return S_ISDIR(st->st_mode) ? PB_SIGHT_DIRECTORY : PB_SIGHT_STREAM;
}

/* Another program opens this very path, so every name in it counts towards "changeable". */
static PbSight look(const char *path, uid_t identity)
{
    PbWalk walk = {.identity = identity, .links = PB_LINKS_ALL, .hide_own = true};
    pb_autofd int fd = pb_walk_path(&walk, path);
    PbSight sight = {PB_SIGHT_HIDDEN, walk.changeable};
    struct stat st;

    if (fd >= 0 && fstat(fd, &st) == 0) {
        sight.kind = classify(&st, identity);
        g_strlcpy(sight.real_name, strrchr(walk.path, '/') + 1, sizeof sight.real_name);
    } else if (errno == ENOENT || errno == ENOTDIR) {
        sight.kind = PB_SIGHT_MISSING;
    } else if (errno == PB_WALK_UNSAFE || (errno == EACCES && g_str_equal(walk.path, "/"))) {
        sight.kind = PB_SIGHT_STREAM; /* what the walk will not enter from "/" is /proc */
    }
    return sight;
}

PbFacts *pb_resolve(const PbRequest *request, uid_t requester, const char *search_path,
                    GError **error)
{
    const PbCompiled *compiled = pb_request_get_compiled(request);
    const PbGrantTerms *grant = pb_request_get_grant(request);
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GError *failure = NULL;
    PbAccount *own = look_up(NULL, requester, &failure);

    if (!own) {
        if (!failure)
            pb_fail(&failure, PB_ERROR_ACCESS_DENIED,
                    "uid %u has no entry in the user database; call from a real account",
                    requester);
        g_propagate_error(error, failure);
        return NULL;
    }

    PbFacts *facts = pb_facts_new(own, compiled->steps->len, compiled->files->len);
    for (gsize i = 0; grant && grant->users[i]; i++)
        add_account(facts, grant->users[i], &failure);
    for (guint i = 0; i < compiled->files->len; i++)
        add_account(facts, g_array_index(compiled->files, PbCompiledFile, i).context.user,
                    &failure);
    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);

        add_account(facts, step->context.user, &failure);
        const PbAccount *account = pb_facts_find_account(facts, step->context.user);
        if (account && step->work == PB_WORK_COMMAND)
            resolve_program(step, directories, account->uid, found,
                            &g_array_index(facts->programs, PbProgram, i));
    }
    pb_reach_trace(facts, compiled, search_path, look);
    pb_inspection_classify(facts, compiled, pb_logs_look);
    if (!failure && compiled->has_secret)
        facts->seal = pb_seal_make(requester, pb_request_get_tree(request), &failure);
    if (failure) {
        g_propagate_error(error, failure);
        g_clear_pointer(&facts, pb_facts_free);
    }
    return facts;
}
