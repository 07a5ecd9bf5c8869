/* planctl history, and the tools with which a model sees and takes back changes. */
#include "changing.h"
#include "model.h"

#include <string.h>

/* The jobs of the lines, oldest first. */
#define assert_listed(user, expected, ...)                                                         \
    assert_listed_argv(user, expected, PLANCTL("history", __VA_ARGS__))

static void assert_listed_argv(const char *user, const char *expected, const char *const *argv)
{
    g_autoptr(PbtProcess) history = pbt_run(user, NULL, argv);
    g_auto(GStrv) lines = g_strsplit(history->out, "\n", -1);
    g_autoptr(GString) reasons = g_string_new(NULL);

    pbt_assert_status(history, 0);
    for (gsize i = 1; lines[i][0]; i++)
        g_string_append_c(reasons, strstr(lines[i], "job-")[strlen("job-")]);
    g_assert_cmpstr(reasons->str, ==, expected);
}

static void test_it_tells_who_changed_a_file(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    make_files();
    g_autofree char *job = pbt_submit(
        bob, "{'reason':'a new\\nport','plan':" AS_ROOT(RUN("'touch','" CONF "','" KEY "'")) "}");
    pbt_approve(job);
    assert_success(job);
    pbt_daemon_stop();

    g_autofree char *line = pbt_shell_output("root", "planctl history --path " CONF
                                                     " | sed 1d | cut -c19- | tr -s ' '");
    g_autofree char *expected =
        g_strconcat(job, " bob root succeeded $'a new\\nport' changed: " CONF " " KEY, NULL);
    g_assert_cmpstr(line, ==, expected);
    pbt_shell("root", "journalctl -q PLANBROKER_CHANGED=" KEY " | grep %s", job);
    pbt_shell("root",
              "planctl audit --json %s | jq -e '.[-1].changed == [\"" CONF "\", \"" KEY "\"]'",
              job);

    g_autoptr(PbtProcess) json = pbt_planctl("bob", "history", "--json");
    g_autoptr(JsonObject) history = pbt_parse(json->out);
    pbt_assert_json(history,
                    "{'everyone':false,'complete':true,'jobs':[{'job':'%s','requester':'bob',"
                    "'authorized_by':'human','approver':'root','state':'succeeded',"
                    "'reason':'a new\\nport','changes':{'files':['" CONF "','" KEY "']}}]}",
                    job);
}

static void test_each_filter_narrows_it(void)
{
    pbt_rule("return action.lookup('argv.1') == 'no' ? NO : /^(run|write)/.test(id) ? YES : "
             "polkit.Result.NOT_HANDLED;");
    pbt_shell("alice",
              "cd " PBT_SCRATCH "; planctl run --reason job-a --root -- mkdir -p dir/sub\n"
              "! planctl run --reason job-b -c 'sudo touch dir/sub/file directory; false'");
    pbt_shell("bob", "cd " PBT_SCRATCH "; ! planctl run --reason job-c --root -- touch no\n"
                     "planctl run --reason job-d --root -- chmod 700 dir");
    assert_listed("root", "abcd", "--since", "1h");
    assert_listed("root", "", "--since", "2999-01-01");
    assert_listed("alice", "ab", "--since", "today");
    assert_listed("root", "cd", "--user", "bob");
    assert_listed("alice", "", "--user", "bob");
    assert_listed("root", "bc", "--outcome", "failed,denied");
    assert_listed("root", "abd", "--path", (PBT_SCRATCH "/dir/"));
    assert_listed("root", "b", "--path", (PBT_SCRATCH "/dir/sub/file"));
    assert_listed("root", "a", "--path", (PBT_SCRATCH "/dir"), "--user", "alice", "--outcome",
                  "succeeded");

    g_autoptr(PbtProcess) all = pbt_start_on_terminal("admin", PLANCTL("history", "--all"));
    pbt_type_password(all, "admin");
    pbt_expect(all, "job-d");

    g_autoptr(PbtProcess) outcome = pbt_planctl("alice", "history", "--outcome", "faild");
    g_autoptr(PbtProcess) since = pbt_planctl("alice", "history", "--since", "noon");
    pbt_assert_contains(outcome->err, "\"failed\"");
    pbt_assert_contains(since->err, "\"noon\" is no time; write one as");
}

static void test_many_files_are_found_by_their_directory(void)
{
    pbt_allow_all();
    pbt_shell("root",
              "mkdir " PBT_SCRATCH "/many; cd " PBT_SCRATCH "/many; seq 1500 | xargs touch");
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change("sudo rm -r many");

    pbt_shell("alice", "planctl history --path " PBT_SCRATCH "/many/1234 | grep %s", job);
    pbt_shell("alice", "planctl diff %s | tail -n 1 | grep '501 more files'", job);
    pbt_shell("alice", "planctl undo %s | grep 'and all else that the job changed there'", job);
    assert_fingerprint(before);
}

static void test_a_model_sees_and_takes_back_its_changes(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autoptr(PbtProcess) agent = connect_as("alice", "1");
    g_autoptr(JsonObject) failed =
        call(agent, "execute",
             "'command':'sudo gzip " KEY " && false','atomic':true,'keep':['" KEY "','" KEY
             ".gz'],'after_undo':'echo mended'");

    pbt_assert_json(failed, "{'isError':true,'structuredContent':{'stdout':'mended\\n','changes':{'"
                            "rolled_back':true}}}");
    pbt_assert_contains(summary(failed), "was rolled back");
    assert_fingerprint(before);

    g_autoptr(JsonObject) waiting =
        call(agent, "execute",
             "'command':'sudo sed -i 7d " CONF " " KEY "; sudo kill -0 1','confirm':60");
    const char *job = pbt_string(waiting, DATA "job");
    pbt_assert_contains(summary(waiting), "then call confirm with this job");

    g_autoptr(JsonObject) diff = call(agent, "diff", "'job':'%s'", job);
    pbt_assert_contains(summary(diff), " 6\n-7\n 8\n");
    pbt_assert_json(diff, "{'structuredContent':{'files':[{'path':'" CONF "'},{'private':true}]}}");

    g_autoptr(JsonObject) confirmed = call(agent, "confirm", "'job':'%s'", job);
    g_autoptr(JsonObject) history = call(agent, "history", "'path':'" CONF "','since':'1h'");
    pbt_assert_json(confirmed, "{'isError':false,'structuredContent':{'state':'succeeded'}}");
    pbt_assert_json(history, "{'structuredContent':{'jobs':[{'job':'%s'}]}}", job);

    g_autoptr(JsonObject) undone = call(agent, "undo", "'job':'%s','reason':'a mistake'", job);
    pbt_assert_json(undone, "{'isError':false,'structuredContent':{'state':'succeeded'}}");
    pbt_assert_contains(summary(undone), "No undo for its step 2");
    assert_fingerprint(before);

    g_autoptr(JsonObject) nothing =
        call(agent, "undo", "'job':'%s'", pbt_string(failed, DATA "job"));
    pbt_assert_contains(summary(nothing), "has been rolled back already");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/history/it-tells-who-changed-a-file", test_it_tells_who_changed_a_file);
    pbt_add("/history/each-filter-narrows-it", test_each_filter_narrows_it);
    pbt_add("/history/many-files-are-found-by-their-directory",
            test_many_files_are_found_by_their_directory);
    pbt_add("/history/a-model-sees-and-takes-back-its-changes",
            test_a_model_sees_and_takes_back_its_changes);
    return g_test_run();
}
