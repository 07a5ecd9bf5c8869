/* The agents' own programs, from npm, after one "planctl setup". A script stands for the model. */
#include "client.h"
#include "scripted-model.h"

#include <string.h>

#define PACKAGES "/opt/tests/node_modules/"
#define SENTENCE "Use the staging host."

/* What a user has before planbroker: an account, and leave for the tools that a session needs. */
#define CLAUDE                                                                                     \
    "export ANTHROPIC_BASE_URL=$URL ANTHROPIC_API_KEY=none "                                       \
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1;"                                                  \
    "claude -p go --allowedTools Bash mcp__planbroker --permission-mode default"
#define CODEX                                                                                      \
    "codex exec --skip-git-repo-check -s workspace-write -m scripted -c model_provider=local "     \
    "-c \"model_providers.local={name='local',base_url='$URL/v1',wire_api='responses'}\" "         \
    "-c mcp_servers.planbroker.default_tools_approval_mode=approve go"
#define GEMINI                                                                                     \
    "export GOOGLE_GEMINI_BASE_URL=$URL GEMINI_API_KEY=none GEMINI_CLI_TRUST_WORKSPACE=true;"      \
    "gemini --yolo -m scripted -p go"
#define GEMINI_SETTINGS(more)                                                                      \
    "{\"security\":{\"auth\":{\"selectedType\":\"gemini-api-key\"}" more "}}"

static void set_up(const char *agent, const char *file, const char *settings)
{
    g_autofree char *path = g_strconcat("/home/alice/", file, NULL);

    pbt_shell("root", "ln -sf " PACKAGES "@anthropic-ai/claude-code-linux-x64/claude " PACKAGES
                      ".bin/{codex,gemini} /usr/local/bin");
    pbt_write("alice", path, 0600, settings);
    pbt_write("alice", "/home/alice/work/install.sh", 0755,
              "#!/bin/sh\nsudo touch " PBT_SCRATCH "/script\n");
    pbt_rule("if (/^run-/.test(id) && action.lookup('argv.1') != '" PBT_SCRATCH
             "/asked') return YES;");
    pbt_shell("alice",
              "planctl setup %1$s | grep -F 'by: %1$s mcp add'; planctl setup %1$s | grep 'nothing "
              "to change'",
              agent);
}

static void take_down(const char *agent)
{
    pbt_shell("alice",
              "planctl setup --remove %1$s; planctl doctor | grep ' %1$s .*is not connected'",
              agent);
}

static gboolean deny_pending(PbtProcess *agent)
{
    pbt_shell("root", "planctl jobs --json | jq -r '.[] | select(.approval) | .job' | xargs -r "
                      "planctl deny --reason '" SENTENCE "'");
    return pbt_poll(agent);
}

static ScriptedModel *converse(const char *command, const Call *script)
{
    ScriptedModel *model = scripted_model_start(script);
    g_autofree char *url = scripted_model_get_url(model);
    g_autofree char *line = g_strdup_printf("cd work; URL=%s; %s </dev/null", url, command);
    g_autoptr(PbtProcess) agent = pbt_start("alice", NULL, PBT_ARGV("bash", "-c", line));

    PBT_WAIT_UNTIL(deny_pending(agent));
    pbt_assert_status(agent, 0);
    pbt_assert_contains(agent->out, "done");
    return model;
}

/* The outcome of call `turn` has it, and nothing before. */
static void assert_heard(ScriptedModel *model, guint turn, const char *text)
{
    const char *request = scripted_model_get_request(model, turn + 1);

    pbt_assert_lacks(scripted_model_get_request(model, turn), text);
    if (!strstr(request, text))
        g_error("the model was not told \"%s\": %s", text, request);
}

static void assert_made_by_root(const char *name)
{
    pbt_shell("root", "test $(stat -c %%U " PBT_SCRATCH "/%s) = root", name);
}

static void assert_tools_listed(ScriptedModel *model)
{
    const char *request = scripted_model_get_request(model, 0);

    g_assert_true(
        g_regex_match_simple("(planbroker_+|\"name\":\")execute\\b", request, G_REGEX_RAW, 0));
    g_assert_true(
        g_regex_match_simple("(planbroker_+|\"name\":\")undo\\b", request, G_REGEX_RAW, 0));
}

/* The shell tool reaches the bus. */
static void drive_stand_in(const char *command)
{
    static const Call SCRIPT[] = {{"shell", "sudo touch " PBT_SCRATCH "/shell"},
                                  {"shell", "./install.sh"},
                                  {"execute", "sudo touch " PBT_SCRATCH "/tool"},
                                  {"shell", "sudo touch " PBT_SCRATCH "/asked"},
                                  {NULL}};
    g_autoptr(ScriptedModel) model = converse(command, SCRIPT);

    assert_tools_listed(model);
    assert_made_by_root("shell");
    assert_made_by_root("script");
    assert_made_by_root("tool");
    assert_heard(model, 3, SENTENCE);
    g_assert_false(pbt_exists(PBT_SCRATCH "/asked"));
}

/* It does not, and the sandbox is as tight as it was. */
static void drive_hook(const char *command)
{
    static const Call SCRIPT[] = {{"shell", "touch before; sudo touch " PBT_SCRATCH "/tool"},
                                  {"execute", "sudo touch " PBT_SCRATCH "/tool"},
                                  {"shell", "planctl sudo touch " PBT_SCRATCH "/shell"},
                                  {"execute", "sudo touch " PBT_SCRATCH "/asked"},
                                  {"shell", "true"},
                                  {NULL}};
    g_autoptr(ScriptedModel) model = converse(command, SCRIPT);

    assert_tools_listed(model);
    assert_heard(model, 0, "sudo does not work in this shell");
    g_assert_false(pbt_exists("/home/alice/work/before"));
    assert_made_by_root("tool");
    assert_heard(model, 2, "cannot reach the system bus");
    g_assert_false(pbt_exists(PBT_SCRATCH "/shell"));
    assert_heard(model, 3, SENTENCE);
}

static void test_claude(void)
{
    set_up("claude", ".claude/settings.json", "{}");
    drive_stand_in(CLAUDE);
    take_down("claude");
}

static void test_claude_in_its_sandbox(void)
{
    set_up("claude", ".claude/settings.json",
           "{\"sandbox\":{\"enabled\":true,\"failIfUnavailable\":true}}");
    drive_hook(CLAUDE);
}

/* What /hooks writes when its user agrees. */
static void trust_hook(void)
{
    g_autoptr(PbtProcess) server = pbt_start_piped("alice", PBT_ARGV("codex", "app-server"));
    g_autofree char *calls = pbt_json(
        "{'id':1,'method':'initialize','params':{'clientInfo':{'name':'t','version':'1'}}}\n"
        "{'method':'initialized'}\n{'id':2,'method':'hooks/list','params':{}}\n");

    pbt_type(server, calls);
    pbt_expect(server, "\"untrusted\"");
    pbt_close_input(server);
    pbt_finish(server);
    pbt_write("alice", "/home/alice/answers", 0600, server->out);
    pbt_shell("alice", "jq -r '.result.data[0].hooks[0] | values | \"[hooks.state.\\(.key | "
                       "tojson)]\\ntrusted_hash = \\(.currentHash | tojson)\"' "
                       "answers >>.codex/config.toml");
}

static void test_codex_before_its_hook_is_trusted(void)
{
    static const Call SCRIPT[] = {{"execute", "sudo touch " PBT_SCRATCH "/tool"}, {NULL}};

    set_up("codex", ".codex/config.toml", "");
    pbt_shell("alice", "planctl doctor | grep 'does not run the hook'");
    g_autoptr(ScriptedModel) model = converse(CODEX, SCRIPT);

    assert_tools_listed(model);
    assert_made_by_root("tool");
}

static void test_a_broken_file_is_left_alone(void)
{
    set_up("codex", ".codex/config.toml", "");
    pbt_shell("alice", "planctl setup --remove codex; echo 'model = ' >.codex/config.toml; cat "
                       ".codex/{config.toml,hooks.json} >before");
    g_autoptr(PbtProcess) setup = pbt_planctl("alice", "setup", "codex");

    pbt_assert_status(setup, 125);
    pbt_assert_contains(setup->err, "config.toml:1");
    pbt_shell("alice", "cat .codex/{config.toml,hooks.json} | cmp - before");
}

static void test_codex(void)
{
    set_up("codex", ".codex/config.toml", "# mine\n");
    trust_hook();
    pbt_shell("alice", "planctl doctor | grep '^ok *codex'");
    drive_hook(CODEX);
    take_down("codex");
    pbt_shell("alice", "grep -x '# mine' .codex/config.toml");
}

static void test_gemini(void)
{
    set_up("gemini", ".gemini/settings.json", GEMINI_SETTINGS(""));
    drive_stand_in(GEMINI);
    take_down("gemini");
}

static void test_gemini_in_its_sandbox(void)
{
    set_up("gemini", ".gemini/settings.json", GEMINI_SETTINGS(",\"toolSandboxing\":true"));
    drive_stand_in(GEMINI);
}

static void test_geminis_own_policy_holds(void)
{
    static const Call SCRIPT[] = {{"shell", "sudo touch " PBT_SCRATCH "/shell"}, {NULL}};

    set_up("gemini", ".gemini/settings.json", GEMINI_SETTINGS(""));
    pbt_write("alice", "/home/alice/.gemini/policies/mine.toml", 0600,
              "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'sudo'\ndecision = "
              "'deny'\npriority = 500\n");
    g_autoptr(ScriptedModel) model = converse(GEMINI, SCRIPT);

    assert_heard(model, 0, "denied by policy");
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/agents/claude-code-uses-the-stand-in", test_claude);
    pbt_add("/agents/in-its-sandbox-claude-code-is-led-to-mcp", test_claude_in_its_sandbox);
    pbt_add("/agents/codex-has-the-tools-before-its-hook-is-trusted",
            test_codex_before_its_hook_is_trusted);
    pbt_add("/agents/a-file-that-codex-cannot-read-is-left-alone",
            test_a_broken_file_is_left_alone);
    pbt_add("/agents/codex-is-led-to-mcp", test_codex);
    pbt_add("/agents/gemini-cli-uses-the-stand-in", test_gemini);
    pbt_add("/agents/so-it-does-in-its-sandbox", test_gemini_in_its_sandbox);
    pbt_add("/agents/gemini-clis-own-rule-against-sudo-holds", test_geminis_own_policy_holds);
    return g_test_run();
}
