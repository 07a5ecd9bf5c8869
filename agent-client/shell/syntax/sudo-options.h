/* Reads sudo's command line, for the stand-in and for the shell compiler. An option that the
 * broker cannot honour is an error that says what to do instead. */
#pragma once

#include <glib.h>

typedef enum {
    PB_SUDO_RUN,
    PB_SUDO_VALIDATE, /* -v */
    PB_SUDO_LIST,     /* -l */
    PB_SUDO_EDIT,     /* -e; the files are in `command` */
    PB_SUDO_FORGET,   /* -k or -K alone */
    PB_SUDO_HELP,
    PB_SUDO_VERSION,
} PbSudoAction;

/* The constant strings point into the arguments. */
typedef struct {
    PbSudoAction action;
    const char *user;         /* -u, or NULL */
    const char *group;        /* -g, or NULL */
    char *identity;           /* what those two come to, as run-as names it */
    const char *directory;    /* -D, or NULL */
    gboolean non_interactive; /* -n */
    gboolean background;      /* -b */
    gboolean offers_password; /* -S */
    gboolean login;           /* -i */
    gboolean shell;           /* -s or -i */
    gboolean sets_home;       /* -H */
    gboolean preserve_all;    /* -E */
    GPtrArray *preserved;     /* the names of --preserve-env=LIST; these are copies */
    GPtrArray *assignments;   /* NAME=VALUE */
    const char *const *command;
} PbSudoOptions;

/* `arguments` are those after "sudo". */
PbSudoOptions *pb_sudo_options_parse(const char *const *arguments, GError **error);
void pb_sudo_options_free(PbSudoOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbSudoOptions, pb_sudo_options_free)

/* `sudo -v` or `sudo -n true`, with which scripts ask whether sudo would work. */
gboolean pb_sudo_options_is_probe(const PbSudoOptions *options);
