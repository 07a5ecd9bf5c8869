/* planctl setup and its hook, without the agents' own programs; test-agents.c has those. */
#include "client.h"

#define SETTINGS "/home/alice/.claude/settings.json"
#define MINE                                                                                       \
    "{\"zeta\":[1,0.1,null,\"é\"],\"sandbox\":{\"enabled\":true},\"hooks\":{\"PreToolUse\":[{"    \
    "\"matcher\":\"Edit\","                                                                        \
    "\"hooks\":[{\"type\":\"command\",\"command\":\"mine\"}]}]},\"alpha\":{}}"

static void test_it_keeps_every_other_setting(void)
{
    pbt_write("alice", "/home/alice/dotfiles/settings.json", 0640, MINE);
    pbt_shell(
        "alice",
        "mkdir .claude; ln -s ../dotfiles/settings.json .claude; seq 999 | jq -s '{projects: "
        "map({(tostring): {}}) | add}' >.claude.json;"
        "jq -c . .claude.json " SETTINGS " >before\n"
        "planctl setup --check claude | grep -c 'Would add to' | grep -x 3; jq -c . "
        ".claude.json " SETTINGS " | cmp - before\n"
        "planctl setup claude | grep -c 'Adding to' | grep -x 3\n"
        "jq -e '.mcpServers.planbroker == {command: \"planctl\", args: [\"mcp\"]}' .claude.json\n"
        "jq -e '[.hooks[][].hooks[].command] == [\"mine\", \"planctl hook claude\", \"planctl hook "
        "claude\"]' " SETTINGS "\n"
        "cat .claude.json " SETTINGS
        " >once; planctl setup claude | grep 'nothing to change'; cat .claude.json " SETTINGS
        " | cmp - once\n"
        "planctl setup --remove claude | grep -c 'Removing from' | grep -x 3\n"
        "jq -c . .claude.json " SETTINGS " | cmp - before\n"
        "grep -F '0.1,' " SETTINGS "; test -L " SETTINGS "; test $(stat -Lc %%a " SETTINGS
        ") = 640");
}

static void test_each_agent_has_its_form(void)
{
    pbt_shell("alice", "planctl setup --remove cursor; test ! -e .cursor; planctl setup cursor\n"
                       "jq -e '. == {version: 1, hooks: {preToolUse: [{matcher: \"Shell\", "
                       "command: \"planctl hook cursor\"}]}}' .cursor/hooks.json\n"
                       "jq -e .mcpServers.planbroker .cursor/mcp.json\n"
                       "GEMINI_CLI_HOME=~/g planctl setup gemini; jq -e '.mcpServers.planbroker "
                       "and .hooks.BeforeTool' g/.gemini/settings.json\n"
                       "CLAUDE_CONFIG_DIR=~/c planctl setup claude; test -s c/.claude.json -a -s "
                       "c/settings.json -a ! -e .claude");
    g_autoptr(PbtProcess) codex = pbt_planctl("alice", "setup", "codex");
    g_autoptr(PbtProcess) other = pbt_planctl("alice", "setup", "aider");

    pbt_assert_status(codex, 125);
    pbt_assert_contains(codex->err, "codex is not on your PATH");
    g_assert_false(pbt_exists("/home/alice/.codex"));
    pbt_assert_contains(other->err, "name claude, codex, gemini or cursor");
}

static void test_what_cannot_be_read_is_left_alone(void)
{
    static const struct {
        const char *text;
        int mode;
        const char *message;
    } CASES[] = {
        {"{\n// mine\n}", 0600, "settings.json: line 2, column 1: JSON has no comments"},
        {"{\"a\":1,}", 0600, "line 1, column"},
        {"{\"a\":1,\"a\":2}", 0600, "line 1, column"},
        {"[]", 0600, "not a JSON object"},
        {"{\"hooks\":[]}", 0600, "\"hooks\" has another type"},
        {"{\"hooks\":{\"SessionStart\":{}}}", 0600, "\"SessionStart\" has another type"},
        {"{}", 0200, "cannot be read: " SETTINGS ": Permission denied"},
        {"{}", 0400, "cannot be written: " SETTINGS ": Permission denied"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        pbt_write("alice", SETTINGS, CASES[i].mode, CASES[i].text);
        g_autoptr(PbtProcess) setup = pbt_planctl("alice", "setup", "claude");

        pbt_assert_status(setup, 125);
        pbt_assert_contains(setup->err, CASES[i].message);
        pbt_assert_file(SETTINGS, CASES[i].text);
        g_assert_false(pbt_exists("/home/alice/.claude.json"));
    }
    pbt_write("alice", SETTINGS, 0600, "\xef\xbb\xbf{\r\n\t\"a\": 1\r\n}\r\n");
    pbt_shell("alice", "planctl setup claude; jq -e '.a == 1 and .hooks' " SETTINGS);
}

static void assert_doctor(const char *pattern)
{
    g_autoptr(PbtProcess) doctor = pbt_planctl("alice", "doctor", "--json");
    g_autoptr(JsonObject) findings = pbt_parse(doctor->out);

    pbt_assert_status(doctor, 0);
    pbt_assert_json(findings, "%s", pattern);
}

static void test_doctor(void)
{
    pbt_shell("alice", "mkdir .cursor .codex .gemini; echo '{' >.gemini/settings.json");
    assert_doctor("{'claude':null,'gemini':{'health':'unknown'},'cursor':{'health':'limited','"
                  "message':'Cursor is not connected'}}");
    pbt_shell("alice",
              "planctl setup cursor; printf '[mcp_servers.planbroker]\\r\\n' >.codex/config.toml");
    assert_doctor("{'cursor':{'health':'ok'},'codex':{'message':'Codex has the MCP server, but "
                  "lacks a hook for sudo'}}");
    pbt_shell("alice", "planctl setup codex | grep /hooks");
    assert_doctor(
        "{'codex':{'message':'Codex is connected, but does not run the hook for sudo yet'}}");
}

static JsonObject *ask_hook(const char *agent, const char *command)
{
    g_autofree char *event =
        pbt_json("{'cwd':'/home/alice/work','tool_input':{'command':'%s'}}", command);
    g_autoptr(PbtProcess) hook = pbt_run("alice", event, PLANCTL("hook", agent));

    pbt_assert_status(hook, 0);
    pbt_assert_lacks(hook->out, "allow");
    return pbt_parse(hook->out);
}

static void assert_hook_is_silent(const char *agent, const char *command)
{
    g_autoptr(JsonObject) answer = ask_hook(agent, command);

    if (json_object_get_size(answer) > 0)
        g_error("the hook has an answer to: %s", command);
}

static void test_the_hook_knows_sudo(void)
{
    static const char *const CALLS[] = {"sudo id",
                                        "cd /; X=1 /usr/bin/sudo -u a id | wc",
                                        "echo $(sudo id)",
                                        "if true; then sudo id; fi",
                                        "ls | xargs sudo rm",
                                        "bash -lc `timeout 5 sudo id`",
                                        "sudoedit /etc/hosts",
                                        "sudo tee f <<E\\na\\nE"};
    static const char *const OTHERS[] = {"",
                                         "grep sudo /etc/group",
                                         "command -v sudo",
                                         "echo `sudo id`",
                                         "ssh far sudo id",
                                         "cat <<E\\nsudo id\\nE",
                                         "# sudo id",
                                         "apt show sudo",
                                         "find / -name sudo",
                                         "./install.sh",
                                         "echo `unclosed"};

    for (gsize i = 0; i < G_N_ELEMENTS(CALLS); i++) {
        g_autoptr(JsonObject) answer = ask_hook("cursor", CALLS[i]);
        g_autoptr(JsonObject) call = pbt_parse(strchr(pbt_string(answer, "agent_message"), '{'));

        pbt_assert_json(answer, "{'permission':'deny'}");
        pbt_assert_json(call, "{'command':'%s','cwd':'/home/alice/work'}", CALLS[i]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        assert_hook_is_silent("codex", OTHERS[i]);
}

static void test_the_hook_follows_the_sandbox(void)
{
    assert_hook_is_silent("claude", "sudo id");
    pbt_write("alice", SETTINGS, 0600, MINE);
    g_autoptr(JsonObject) confined = ask_hook("claude", "sudo id");
    g_autoptr(JsonObject) open = ask_hook("gemini", "make install");

    pbt_assert_json(confined, "{'hookSpecificOutput':{'permissionDecision':'deny'}}");
    pbt_write("alice", "/home/alice/work/.claude/settings.local.json", 0600,
              "{\"sandbox\":{\"enabled\":false}}");
    assert_hook_is_silent("claude", "sudo id");
    g_assert_cmpstr(pbt_string(open, "hookSpecificOutput.tool_input.command"), ==,
                    "export PATH=/usr/libexec/planbroker/shim:\"$PATH\"; make install");
    assert_hook_is_silent("gemini", "git status");
    pbt_shell("alice", "echo '{\"hook_event_name\":\"SessionStart\"}' | CLAUDE_ENV_FILE=env "
                       "planctl hook claude; . ./env; sudo -V | grep planctl");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/setup/it-keeps-every-other-setting-and-can-be-taken-back",
            test_it_keeps_every_other_setting);
    pbt_add("/setup/each-agent-has-its-own-files-and-form", test_each_agent_has_its_form);
    pbt_add("/setup/what-cannot-be-read-is-left-alone", test_what_cannot_be_read_is_left_alone);
    pbt_add("/setup/doctor-says-who-is-connected", test_doctor);
    pbt_add("/setup/the-hook-tells-sudo-from-its-mention-and-allows-nothing",
            test_the_hook_knows_sudo);
    pbt_add("/setup/the-hook-follows-the-sandbox", test_the_hook_follows_the_sandbox);
    return g_test_run();
}
