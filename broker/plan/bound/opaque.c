#include "plan/bound/opaque.h"

#include "plan/language/environment.h"

#include <string.h>

enum {
    MAX_WRAPPERS = 16,
};

typedef enum {
    KIND_RUNNER,      /* always */
    KIND_INTERPRETER, /* unless it is plainly given a script file; `words` are harmless options */
    KIND_OPTION,      /* with an argument that starts with one of `words` */
    KIND_WRAPPER,     /* as the program it wraps; `words` are its options that take no value */
} Kind;

typedef struct {
    const char *names; /* without a version at the end */
    Kind kind;
    const char *words;
    const char *valued; /* a wrapper's short options that take a value */
    guint operands;     /* a wrapper's operands before the program */
    gboolean assigns;   /* a wrapper takes KEY=value before the program */
} Row;

/* The manual prints this table. */
static const Row TABLE[] = {
    {"sh ash bash rbash dash zsh ksh mksh lksh posh yash csh tcsh fish nu pwsh elvish xonsh",
     KIND_RUNNER},
    {"sudo sudo-rs su doas pkexec run runuser sg newgrp setpriv capsh planctl", KIND_RUNNER},
    {"ssh xargs parallel watch script expect tmux screen at batch crontab run-parts make gmake gdb",
     KIND_RUNNER},
    {"chroot nsenter unshare bwrap firejail systemd-run systemd-nspawn start-stop-daemon",
     KIND_RUNNER},
    {"strace ltrace valgrind perf setarch linux prlimit numactl ld.so ld-linux.so", KIND_RUNNER},
    {"ld-linux-x86-64.so ld-linux-aarch64.so awk gawk mawk nawk ed ex vi vim vim.basic vim.tiny "
     "nvim emacs",
     KIND_RUNNER},
    {"python pypy", KIND_INTERPRETER, "-u -B -E -I -O -s -S -V --version -h --help"},
    {"perl ruby node nodejs php lua luajit tclsh Rscript julia guile", KIND_INTERPRETER,
     "-w -v --version --help"},
    {"deno bun", KIND_OPTION, "eval repl -e --eval -p --print -"},
    {"find", KIND_OPTION, "-exec -ok"},
    {"tar", KIND_OPTION, "--to-c --checkpoint-a --use -I -F --info-s --new-v --rsh --rmt"},
    {"rsync", KIND_OPTION, "-e --rsh --rsync-path"},
    {"git", KIND_OPTION, "-c --config --exec --upload-pack --receive-pack"},
    {"apt apt-get aptitude", KIND_OPTION, "-c --config-file"},
    {"dpkg", KIND_OPTION, "--pre-invoke --post-invoke --status-logger"},
    {"docker podman kubectl machinectl lxc incus ip", KIND_OPTION, "run exec shell"},
    {"env", KIND_WRAPPER, "- -i -0 -v --ignore-environment", "uC", 0, TRUE},
    {"nice", KIND_WRAPPER, "", "n"},
    {"ionice", KIND_WRAPPER, "-t", "cn"},
    {"timeout", KIND_WRAPPER, "-v --foreground --preserve-status --verbose", "ks", 1},
    {"stdbuf", KIND_WRAPPER, "", "ioe"},
    {"time", KIND_WRAPPER, "-p -v -a -q", "fo"},
    {"chrt", KIND_WRAPPER, "-b -f -i -o -r -R", "", 1},
    {"taskset", KIND_WRAPPER, "-a -c", "", 1},
    {"flock", KIND_WRAPPER, "-s -x -e -n -o -F", "wE", 1},
    {"setsid", KIND_WRAPPER, "-f -w", ""},
    {"nohup busybox toybox eatmydata fakeroot chronic unbuffer", KIND_WRAPPER, "", ""},
};

static const char *const SYSTEM_PROGRAMS[] = {"/usr/bin", "/usr/sbin", "/bin", "/sbin", NULL};

/* `list` is words separated by spaces. */
static gboolean is_listed(const char *list, const char *word, gsize length, gboolean as_prefix)
{
    while (*list) {
        const gsize listed = strcspn(list, " ");

        if ((as_prefix && listed > 1 ? length >= listed : length == listed) &&
            strncmp(list, word, listed) == 0)
            return TRUE;
        list += listed + (list[listed] == ' ');
    }
    return FALSE;
}

static const Row *find_row(const char *program)
{
    const char *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    gsize length = strlen(name);

    while (length > 0 && strchr("0123456789.-", name[length - 1]))
        length--;
    for (gsize i = 0; i < G_N_ELEMENTS(TABLE); i++) {
        if (is_listed(TABLE[i].names, name, length, FALSE))
            return &TABLE[i];
    }
    return NULL;
}

static gboolean interprets_handed_code(const Row *row, const char *const *arguments)
{
    gboolean informative = FALSE;

    for (; *arguments && is_listed(row->words, *arguments, strlen(*arguments), FALSE); arguments++)
        informative |= g_str_has_prefix(*arguments, "--") || g_str_equal(*arguments, "-V");
    if (!*arguments)
        return !informative;
    return (*arguments)[0] == '-' || strstr(*arguments, "dev/") || strstr(*arguments, "proc/");
}

/* The -e of "-avze". */
static gboolean has_clustered_option(const Row *row, const char *argument)
{
    for (gsize i = 1; argument[0] == '-' && g_ascii_isalnum(argument[i]); i++) {
        if (is_listed(row->words, (const char[]){'-', argument[i]}, 2, FALSE))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_option(const Row *row, const char *const *arguments)
{
    for (; *arguments; arguments++) {
        g_autofree char *lower = g_ascii_strdown(*arguments, -1);

        /* apt runs the hooks that -o names, in any letter case. */
        if (is_listed(row->words, *arguments, strlen(*arguments), TRUE) ||
            has_clustered_option(row, *arguments) || strstr(lower, "-invoke") ||
            strstr(lower, "pre-install-pkgs") || strstr(lower, "dir::"))
            return TRUE;
    }
    return FALSE;
}

/* Returns the wrapped argv, which may be empty, or NULL where an option is not understood. */
static const char *const *unwrap(const Row *row, const char *const *arguments)
{
    for (; *arguments && (*arguments)[0] == '-'; arguments++) {
        const char *option = *arguments;

        if (g_str_equal(option, "--")) {
            arguments++;
            break;
        }
        if (is_listed(row->words, option, strlen(option), FALSE) || g_ascii_isdigit(option[1]))
            continue;
        if (option[1] == '\0' || !strchr(row->valued, option[1]))
            return NULL;
        arguments += option[2] == '\0' && arguments[1];
    }
    for (guint i = 0; i < row->operands && *arguments; i++)
        arguments++;
    for (; row->assigns && *arguments && strchr(*arguments, '='); arguments++) {
        if (pb_environment_loads_code(*arguments) || g_str_has_prefix(*arguments, "PATH="))
            return NULL;
    }
    return *arguments && (*arguments)[0] == '-' ? NULL : arguments;
}

/* Nothing checks who can change a wrapped program, so it has to be one of the system's. */
static gboolean is_system_program(const char *program)
{
    g_autofree char *directory = g_path_get_dirname(program);

    return !strchr(program, '/') || g_strv_contains(SYSTEM_PROGRAMS, directory);
}

gboolean pb_opaque_detect(const char *const *argv, const char *real_name, gboolean escalated)
{
    const Row *row = find_row(argv[0]);

    if (!row && real_name && !g_str_has_suffix(real_name, "box"))
        row = find_row(real_name);
    for (guint wrappers = 0; row && wrappers < MAX_WRAPPERS; wrappers++) {
        switch (row->kind) {
        case KIND_RUNNER:
            return TRUE;
        case KIND_INTERPRETER:
            return interprets_handed_code(row, argv + 1);
        case KIND_OPTION:
            return has_option(row, argv + 1);
        case KIND_WRAPPER:
            argv = unwrap(row, argv + 1);
            if (!argv || (argv[0] && escalated && !is_system_program(argv[0])))
                return TRUE;
            row = argv[0] ? find_row(argv[0]) : NULL;
            break;
        }
    }
    return row != NULL;
}
