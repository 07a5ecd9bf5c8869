#include "agent-client/setup/agents.h"

#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <string.h>

const PbAgent PB_AGENTS[] = {
    {"claude", "Claude Code", ".claude", "CLAUDE_CONFIG_DIR", "", .servers = "../.claude.json",
     .hooks = "settings.json",
     .add_server = "mcp add --scope user " PB_SERVER_NAME " -- planctl mcp",
     .remove_server = "mcp remove --scope user " PB_SERVER_NAME, .dialect = PB_DIALECT_CLAUDE,
     .event = "PreToolUse", .matcher = "Bash", .path_way = PB_PATH_BY_SESSION,
     .sandbox = "sandbox.enabled",
     .overrides = ".claude/settings.json .claude/settings.local.json "
                  "/etc/claude-code/managed-settings.json"},
    {"codex", "Codex", ".codex", "CODEX_HOME", "", .servers = "config.toml", .hooks = "hooks.json",
     .has_toml_servers = TRUE, .add_server = "mcp add " PB_SERVER_NAME " -- planctl mcp",
     .remove_server = "mcp remove " PB_SERVER_NAME, .dialect = PB_DIALECT_CLAUDE,
     .event = "PreToolUse", .matcher = "Bash"},
    {"gemini", "Gemini CLI", ".gemini", "GEMINI_CLI_HOME", ".gemini", .servers = "settings.json",
     .hooks = "settings.json", .add_server = "mcp add --scope user " PB_SERVER_NAME " planctl mcp",
     .remove_server = "mcp remove --scope user " PB_SERVER_NAME, .dialect = PB_DIALECT_GEMINI,
     .event = "BeforeTool", .matcher = "run_shell_command", .path_way = PB_PATH_BY_COMMAND},
    {"cursor", "Cursor", ".cursor", .servers = "mcp.json", .hooks = "hooks.json",
     .dialect = PB_DIALECT_CURSOR, .event = "preToolUse", .matcher = "Shell"},
    {NULL},
};

const PbAgent *pb_agent_find(const char *name, GError **error)
{
    g_autofree char *excerpt = pb_text_excerpt(name);

    for (const PbAgent *agent = PB_AGENTS; agent->name; agent++) {
        if (g_str_equal(name, agent->name))
            return agent;
    }
    pb_fail(error, PB_ERROR_INVALID_REQUEST,
            _("%s is no agent that planctl knows; name claude, codex, gemini or cursor, or give "
              "yours the MCP server \"planctl mcp\""),
            excerpt);
    return NULL;
}

char *pb_agent_locate(const PbAgent *agent, const char *file)
{
    const char *moved = agent->variable ? g_getenv(agent->variable) : NULL;
    const gboolean is_beside = g_str_has_prefix(file, "../");
    const char *name = file + (is_beside ? strlen("../") : 0);

    if (moved && *moved)
        return g_build_filename(moved, agent->moved_folder, name, NULL);
    return g_build_filename(g_get_home_dir(), is_beside ? "" : agent->folder, name, NULL);
}

gboolean pb_agent_is_installed(const PbAgent *agent)
{
    g_autofree char *program = g_find_program_in_path(agent->name);
    g_autofree char *folder = pb_agent_locate(agent, "");

    return program || g_file_test(folder, G_FILE_TEST_IS_DIR);
}
