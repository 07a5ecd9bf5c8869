/* All that the shell compiler may ask about the machine. Nothing here changes it, and the answers
 * are only the caller's view: the broker resolves and checks everything again. */
#pragma once

#include <glib.h>

typedef enum {
    PB_PATH_MISSING,
    PB_PATH_HIDDEN, /* the caller may not look */
    PB_PATH_DIRECTORY,
    PB_PATH_PROGRAM,
    PB_PATH_OTHER,
} PbPathKind;

typedef struct {
    char *name;
    char *home;
    char *shell;
    guint uid;
    guint gid;
    char *group; /* or NULL */
} PbShellAccount;

/* Paths are absolute. A `user` is as run-as names it, and NULL is the caller. */
typedef struct {
    PbPathKind (*inspect)(const char *path);
    /* The names in a directory, or NULL if the caller cannot read it. */
    GStrv (*list)(const char *directory);
    /* The path without links, or NULL. */
    char *(*resolve)(const char *path);
    /* The target, or NULL if the path is no link. */
    char *(*read_link)(const char *path);
    /* Whether `user` can reach `directory` and has `mode` (R_OK, W_OK, X_OK) on it. */
    gboolean (*permits)(const char *user, const char *directory, int mode);
    PbShellAccount *(*find_account)(const char *user);
    /* Where the broker looks for a program. */
    char *(*get_search_path)(void);
    /* The configuration's SecretEnvironment, or NULL. */
    char *(*get_secret_names)(void);
    /* The text of a small file that is root's and that everyone can read, or NULL. */
    char *(*read_public)(const char *path);
    /* What a program of the system prints, or NULL if it fails. `argv` is a row of the table in
     * facts.c, and never a script's own words. */
    char *(*ask)(const char *const *argv);
} PbShellWorld;

const PbShellWorld *pb_shell_world_get_real(void);

void pb_shell_account_free(PbShellAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbShellAccount, pb_shell_account_free)
