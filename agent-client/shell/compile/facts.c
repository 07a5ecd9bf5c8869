#include "agent-client/shell/compile/facts.h"

#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/compile/settings-file.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

enum {
    MAX_SEQUENCE = 10000,
};

typedef enum {
    LASTS,           /* no step changes it */
    LASTS_UNTOUCHED, /* a step that changes the system may */
} Duration;

static const struct {
    const char *question;
    Duration duration;
    const char *spellings; /* other options that ask the same, with commas between them */
} QUESTIONS[] = {
    {"arch"},
    {"dpkg --print-architecture"},
    {"dpkg --print-foreign-architectures", LASTS_UNTOUCHED},
    {"getconf LONG_BIT"},
    {"getconf PAGESIZE", LASTS, "PAGE_SIZE"},
    {"getconf _NPROCESSORS_ONLN"},
    {"hostname", LASTS_UNTOUCHED},
    {"hostname -s", LASTS_UNTOUCHED, "--short"},
    {"lsb_release -cs", LASTS_UNTOUCHED, "-sc,-c -s,-s -c,--codename --short,--short --codename"},
    {"lsb_release -ds", LASTS_UNTOUCHED,
     "-sd,-d -s,-s -d,--description --short,--short --description"},
    {"lsb_release -is", LASTS_UNTOUCHED, "-si,-i -s,-s -i,--id --short,--short --id"},
    {"lsb_release -rs", LASTS_UNTOUCHED, "-sr,-r -s,-s -r,--release --short,--short --release"},
    {"lsb_release -c", LASTS_UNTOUCHED, "--codename"},
    {"lsb_release -i", LASTS_UNTOUCHED, "--id"},
    {"lsb_release -r", LASTS_UNTOUCHED, "--release"},
    {"nproc"},
    {"nproc --all"},
    {"uname", LASTS, "-s,--kernel-name"},
    {"uname -a", LASTS_UNTOUCHED, "--all"},
    {"uname -i", LASTS, "--hardware-platform"},
    {"uname -m", LASTS, "--machine"},
    {"uname -n", LASTS_UNTOUCHED, "--nodename"},
    {"uname -o", LASTS, "--operating-system"},
    {"uname -p", LASTS, "--processor"},
    {"uname -r", LASTS, "--kernel-release"},
    {"uname -sm", LASTS, "-ms,-s -m,-m -s"},
    {"uname -sr", LASTS, "-rs,-s -r,-r -s"},
};

static PbPrediction say_line(const PbScope *scope, const char *text, PbCertainty certainty)
{
    return (PbPrediction){text ? pb_arena_printf(scope->compiler->arena, "%s\n", text) : NULL, 0,
                          certainty, TRUE};
}

/* lsb_release is often installed by an earlier step. It reads os-release. */
static PbPrediction guess_release(const PbScope *scope, const char *option)
{
    const char *name = g_str_equal(option, "-cs")   ? "VERSION_CODENAME"
                       : g_str_equal(option, "-rs") ? "VERSION_ID"
                       : g_str_equal(option, "-is") ? "ID"
                                                    : NULL;
    g_autofree char *value =
        name ? g_strdup(pb_settings_file_peek(scope, "/etc/os-release", name)) : NULL;

    if (value && g_str_equal(name, "ID"))
        *value = g_ascii_toupper(*value);
    return say_line(scope, value, PB_CERTAINTY_LIKELY);
}

static PbPrediction ask_machine(const PbScope *scope, const char *program,
                                const char *const *options)
{
    g_autofree char *spelling = g_strjoinv(" ", (char **)options);

    for (gsize i = 0; i < G_N_ELEMENTS(QUESTIONS); i++) {
        g_auto(GStrv) argv = g_strsplit(QUESTIONS[i].question, " ", -1);
        g_auto(GStrv) others =
            g_strsplit(QUESTIONS[i].spellings ? QUESTIONS[i].spellings : "", ",", -1);

        if (!g_str_equal(argv[0], program) ||
            (options[0] && (!*options[0] || strchr(options[0], ' '))) ||
            !(g_str_equal(argv[1] ? argv[1] : "", spelling) ||
              g_strv_contains((const char *const *)others, spelling)))
            continue;

        const char *output = pb_compiler_ask(scope, (const char *const *)argv);
        const gboolean lasts =
            QUESTIONS[i].duration == LASTS ||
            (*program == 'l' ? !pb_changes_reach_system(scope) &&
                                   !pb_changes_touch(scope, "/etc/os-release", NULL)
                             : !scope->compiler->changes);

        if (!output && *program == 'l')
            return guess_release(scope, argv[1]);
        return (PbPrediction){output, 0, lasts ? PB_CERTAINTY_SURE : PB_CERTAINTY_LIKELY,
                              output && !strpbrk(output, "*?[]\\")};
    }
    return (PbPrediction){0};
}

static PbPrediction identify(const PbScope *scope, const char *const *words)
{
    const char *option = words[0] ? words[0] : "";
    const gboolean is_split = words[0] && words[1] && g_str_equal(words[1], "-n");
    const char *const *user = words + (words[0] != NULL) + is_split;
    g_autoptr(PbShellAccount) account =
        scope->compiler->world->find_account(*user ? *user : scope->user);
    const PbCertainty certainty =
        *user && scope->compiler->changes ? PB_CERTAINTY_LIKELY : PB_CERTAINTY_SURE;
    PbArena *arena = scope->compiler->arena;

    if (!account || (*user && (user[1] || !**user || strchr(*user, ':'))))
        return (PbPrediction){0};
    if (PB_IS_ONE_OF(option, "-un", "-nu") || (is_split && g_str_equal(option, "-u")))
        return say_line(scope, account->name, certainty);
    if (PB_IS_ONE_OF(option, "-gn", "-ng") || (is_split && g_str_equal(option, "-g")))
        return say_line(scope, account->group, certainty);
    if (!PB_IS_ONE_OF(option, "-u", "-g"))
        return (PbPrediction){0};
    return say_line(scope,
                    pb_arena_printf(arena, "%u", option[1] == 'u' ? account->uid : account->gid),
                    certainty);
}

/* basename and dirname. */
static PbPrediction cut_path(const PbScope *scope, gboolean keeps_last, const char *const *words)
{
    g_autofree char *path = NULL;
    char *slash;

    words += g_strcmp0(words[0], "--") == 0;
    if (!words[0] || !*words[0] || *words[0] == '-' || strstr(words[0], "//") ||
        (words[1] && (!keeps_last || words[2] || *words[1] == '-')))
        return (PbPrediction){0};
    path = g_strndup(words[0], strlen(words[0]) - (words[0][1] && g_str_has_suffix(words[0], "/")));
    slash = strrchr(path, '/');
    if (!keeps_last && slash)
        slash[slash == path] = '\0';

    char *part = !keeps_last ? (slash ? path : NULL) : slash && slash[1] ? slash + 1 : path;

    if (keeps_last && words[1] && g_str_has_suffix(part, words[1]) && !g_str_equal(part, words[1]))
        part[strlen(part) - strlen(words[1])] = '\0';

    PbPrediction answer = say_line(scope, part ? part : ".", PB_CERTAINTY_SURE);

    answer.is_tame = FALSE;
    return answer;
}

static PbPrediction count_up(const PbScope *scope, const char *const *words)
{
    const guint count = g_strv_length((char **)words);
    gint64 numbers[3] = {1, 1, 1};
    GString *output = pb_arena_string(scope->compiler->arena);

    for (guint i = 0; i < count; i++) {
        if (count > G_N_ELEMENTS(numbers) ||
            !g_ascii_string_to_signed(words[i], 10, G_MININT32, G_MAXINT32,
                                      &numbers[i + 1 == count ? 2 : i], NULL))
            return (PbPrediction){0};
    }
    if (count == 0 || numbers[1] == 0 || (numbers[2] - numbers[0]) / numbers[1] >= MAX_SEQUENCE)
        return (PbPrediction){0};
    for (gint64 at = numbers[0]; numbers[1] > 0 ? at <= numbers[2] : at >= numbers[2];
         at += numbers[1])
        g_string_append_printf(output, "%" G_GINT64_FORMAT "\n", at);
    pb_compiler_charge(scope, 0, output->len);
    return (PbPrediction){output->str, 0, PB_CERTAINTY_SURE, TRUE};
}

/* A program that an earlier step installs is most often in /usr/bin. */
static PbPrediction locate(const PbScope *scope, const PbInvocation *call, const char *const *words)
{
    const PbLocation location = words[0] && !words[1] && *words[0] != '-'
                                    ? pb_search_locate(scope, &call->environment, words[0])
                                    : (PbLocation){0};

    if (location.path)
        return say_line(scope, location.path,
                        location.is_sure   ? PB_CERTAINTY_SURE
                        : location.is_kept ? PB_CERTAINTY_LIKELY
                                           : PB_CERTAINTY_GUESSED);
    if (location.is_sure)
        return (PbPrediction){"", 1, PB_CERTAINTY_SURE, TRUE};
    return say_line(
        scope,
        location.is_kept ? pb_arena_printf(scope->compiler->arena, "/usr/bin/%s", words[0]) : NULL,
        PB_CERTAINTY_GUESSED);
}

static PbPrediction answer(const PbScope *scope, const PbInvocation *call, const char *program,
                           const char *const *words)
{
    if (g_str_equal(program, "id"))
        return identify(scope, words);
    if (g_str_equal(program, "whoami") && !words[0])
        return identify(scope, (const char *[]){"-un", NULL});
    if (PB_IS_ONE_OF(program, "basename", "dirname"))
        return cut_path(scope, *program == 'b', words);
    if (g_str_equal(program, "seq"))
        return count_up(scope, words);
    return g_str_equal(program, "which") ? locate(scope, call, words)
                                         : ask_machine(scope, program, words);
}

const PbPrediction *pb_facts_answer(const PbScope *scope, const PbInvocation *call)
{
    const char *name = call->argv[0];
    const char *program = pb_shell_get_base_name(name);
    const PbLocation location = program == name ? pb_search_locate(scope, &call->environment, name)
                                                : (PbLocation){name, TRUE};
    const PbTerm *words = pb_term_apply(scope, "list", call->words + 1);
    const GPtrArray *guess = pb_term_guess(scope, words, PB_WANT_TEXT);
    PbPrediction found;

    /* Only the system's own program is known to answer so. */
    if (!guess || scope->compiler->options->sandboxed ||
        (location.path && !pb_shell_names_program(location.path, program)))
        return NULL;
    found = answer(scope, call, program, (const char *const *)guess->pdata);
    if (!pb_term_is_known(words))
        found.certainty =
            MIN(found.certainty,
                pb_term_has(words, PB_TERM_LIKELY) ? PB_CERTAINTY_LIKELY : PB_CERTAINTY_GUESSED);
    if (!location.is_kept || !location.path ||
        scope->compiler->world->inspect(location.path) != PB_PATH_PROGRAM)
        found.certainty = MIN(found.certainty, PB_CERTAINTY_LIKELY);
    return found.output
               ? pb_arena_keep(scope->compiler->arena, g_memdup2(&found, sizeof found), g_free)
               : NULL;
}
