#include "agent-client/setup/hook.h"

#include "agent-client/setup/entries.h"
#include "agent-client/setup/settings.h"
#include "agent-client/shell/syntax/grammar.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/error.h"
#include "base/json.h"
#include "base/lookup.h"
#include "build-config.h"

#include <stdio.h>
#include <string.h>

#define SET_PATH "export PATH=" PB_SHIMDIR ":\"$PATH\""

enum {
    MAX_INNER_SHELLS = 4,
};

/* In rising order. */
typedef enum {
    SUDO_NONE,
    SUDO_PERHAPS, /* in a script or a makefile */
    SUDO_CALLED,
} SudoUse;

static SudoUse find_sudo(PbArena *arena, const char *text, guint depth);

static gboolean is_sudo(const char *word)
{
    return pb_shell_is_sudo(word) || pb_shell_names_program(word, "sudoedit");
}

static const char *get_word(PbArena *arena, const PbCommand *command, guint index)
{
    const char *word = index < command->words->len
                           ? pb_word_get_literal(arena, command->words->pdata[index], FALSE)
                           : NULL;

    return word ? word : "";
}

static SudoUse judge_command(PbArena *arena, const PbCommand *command, guint depth)
{
    const char *program = get_word(arena, command, 0);
    const gboolean wraps = PB_IS_ONE_OF(program, "env", "exec", "find", "nice", "nohup", "stdbuf",
                                        "time", "timeout", "xargs") ||
                           (g_str_equal(program, "command") && *get_word(arena, command, 1) != '-');
    SudoUse use = SUDO_NONE;

    for (guint i = 0; i < (wraps ? command->words->len : 1); i++) {
        const char *word = get_word(arena, command, i);
        const char *option = get_word(arena, command, i + 1);

        if (is_sudo(word) && (i == 0 || *option || !g_str_equal(program, "find")))
            return SUDO_CALLED;
        if (pb_shell_is_shell(word) && *option == '-' && strchr(option, 'c') &&
            depth < MAX_INNER_SHELLS)
            use = MAX(use, find_sudo(arena, get_word(arena, command, i + 2), depth + 1));
        else if (pb_shell_is_shell(word) || g_str_equal(word, "make") ||
                 (i == 0 && strchr(word, '/')))
            use = MAX(use, SUDO_PERHAPS);
    }
    return use;
}

static SudoUse find_sudo(PbArena *arena, const char *text, guint depth)
{
    const PbScript *script = pb_script_parse(arena, text);
    SudoUse use = SUDO_NONE;

    for (guint i = 0; i < script->commands->len; i++)
        use = MAX(use, judge_command(arena, script->commands->pdata[i], depth));
    return use;
}

static gboolean read_sandbox(const PbAgent *agent, const char *path, gboolean otherwise)
{
    g_auto(GStrv) names = g_strsplit(agent->sandbox, ".", 2);
    g_autoptr(JsonObject) settings = pb_settings_read(path, NULL);

    return pb_lookup_is_true(pb_lookup_object(settings, names[0]), names[1], otherwise);
}

/* Where this is wrong, the stand-in gives the same advice. */
static gboolean reaches_bus(const PbAgent *agent, JsonObject *event)
{
    if (!agent->sandbox)
        return agent->path_way != PB_PATH_NEVER;

    const char *project = g_getenv("CLAUDE_PROJECT_DIR");
    g_autofree char *own = pb_agent_locate(agent, agent->hooks);
    g_auto(GStrv) overrides = g_strsplit(agent->overrides, " ", -1);
    gboolean confined = read_sandbox(agent, own, FALSE);

    for (gsize i = 0; overrides[i]; i++) {
        g_autofree char *path = g_build_filename(*overrides[i] == '/' ? "/"
                                                 : project            ? project
                                                           : pb_lookup_string(event, "cwd"),
                                                 overrides[i], NULL);

        confined = read_sandbox(agent, path, confined);
    }
    return !confined;
}

static char *advise(const char *command, const char *directory)
{
    GString *advice = g_string_new("sudo does not work in this shell, so nothing was run. Call the "
                                   "tool \"execute\" of the MCP "
                                   "server \"" PB_SERVER_NAME
                                   "\" instead, with a \"reason\" and these arguments: ");
    g_autoptr(GString) arguments = g_string_new("{");

    pb_json_add_string(arguments, "command", command);
    pb_json_add_string(arguments, "cwd", *directory ? directory : NULL);
    pb_json_end_object(arguments);
    return g_string_free(g_string_append(advice, arguments->str), FALSE);
}

static void add_denial(GString *out, const PbAgent *agent, const char *advice)
{
    switch (agent->dialect) {
    case PB_DIALECT_CLAUDE:
        pb_json_begin_object(out, "hookSpecificOutput");
        pb_json_add_string(out, "hookEventName", agent->event);
        pb_json_add_string(out, "permissionDecision", "deny");
        pb_json_add_string(out, "permissionDecisionReason", advice);
        pb_json_end_object(out);
        break;
    case PB_DIALECT_GEMINI: /* its shell reaches the bus */
        break;
    case PB_DIALECT_CURSOR:
        pb_json_add_string(out, "permission", "deny");
        pb_json_add_string(out, "user_message", "sudo goes through planbroker's MCP server.");
        pb_json_add_string(out, "agent_message", advice);
        break;
    }
}

/* The agent's policy sees the new command, so one that cannot hold a sudo is left as it is. */
static void add_rewriting(GString *out, const PbAgent *agent, const char *command)
{
    g_autofree char *longer = g_strconcat(SET_PATH "; ", command, NULL);

    pb_json_begin_object(out, "hookSpecificOutput");
    pb_json_add_string(out, "hookEventName", agent->event);
    pb_json_begin_object(out, "tool_input");
    pb_json_add_string(out, "command", longer);
    pb_json_end_object(out);
    pb_json_end_object(out);
}

static char *find_directory(JsonObject *event, JsonObject *input)
{
    static const char *const NAMES[] = {"workdir", "working_directory"};
    const char *base = pb_lookup_string(event, "cwd");

    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if (*pb_lookup_string(input, NAMES[i]))
            return g_canonicalize_filename(pb_lookup_string(input, NAMES[i]),
                                           *base == '/' ? base : NULL);
    }
    return g_strdup(base);
}

static char *answer_command(const PbAgent *agent, JsonObject *event)
{
    JsonObject *input = pb_lookup_object(event, "tool_input");
    const char *command = pb_lookup_string(input, "command");
    g_autoptr(PbArena) arena = pb_arena_new();
    const SudoUse use = find_sudo(arena, command, 0);
    const gboolean is_open = use != SUDO_NONE && reaches_bus(agent, event);
    GString *out = g_string_new("{");

    if (use == SUDO_CALLED && !is_open) {
        g_autofree char *directory = find_directory(event, input);
        g_autofree char *advice = advise(command, directory);

        add_denial(out, agent, advice);
    } else if (use != SUDO_NONE && agent->path_way == PB_PATH_BY_COMMAND &&
               !g_str_has_prefix(command, SET_PATH)) {
        add_rewriting(out, agent, command);
    }
    pb_json_end_object(out);
    return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

static gboolean begin_session(GError **error)
{
    const char *path = g_getenv("CLAUDE_ENV_FILE");
    FILE *file = path ? fopen(path, "ae") : NULL;

    if (file)
        (void)fputs(SET_PATH "\n", file);
    return !path || (file && fclose(file) == 0) || pb_fail_errno(error, "write CLAUDE_ENV_FILE");
}

char *pb_hook_answer(const PbAgent *agent, JsonObject *event, GError **error)
{
    if (!pb_lookup_is(event, "hook_event_name", PB_SESSION_EVENT))
        return answer_command(agent, event);
    return begin_session(error) ? g_strdup("") : NULL;
}
