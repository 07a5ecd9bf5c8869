/* From the last release to this one. The machine has both packages, and each release's planctl
 * also stands apart, as OLD and NEW. */
#include "client.h"

#include "build-config.h"

#define RELEASED "/opt/tests/released.deb"
#define CURRENT "/opt/tests/install/*.deb"
#define OLD "/opt/old/usr/bin/planctl"
#define NEW "/opt/new/usr/bin/planctl"
#define RUNS PBT_SCRATCH "/runs"
#define WORK PBT_SCRATCH "/work"

#define ECHO RUN("'echo','out'")
#define FAIL RUN("'ls','/nothing'")
#define RESTART RUN("'systemctl','restart','nginx'")
#define REQUEST(members, node) "{" members ",'plan':" node "}"

static void install_released(void)
{
    pbt_shell("root", "dpkg --purge planbroker; dpkg --install " RELEASED "\n"
                      "dpkg-deb --extract " RELEASED " /opt/old\n"
                      "dpkg-deb --extract " CURRENT " /opt/new\n"
                      "rm -f /etc/polkit-1/rules.d/[2-9]*\n"
                      "install -d -o alice " WORK);
}

static void upgrade(void)
{
    pbt_shell("root", "dpkg --force-confold --install " CURRENT);
}

/* Each says in its head how to install it. */
static void add_released_examples(const char *names)
{
    pbt_shell("root",
              "sed -i -E '/^(webops|diagnostics|own-steps|dba):/d' /etc/group /etc/gshadow\n"
              "cd /opt/old/usr/share/doc/planbroker/examples; cd $(dirname $(find -name own-*))\n"
              "for file in %s; do sed -n 's|^//   ||p' $file | sh -e; done",
              names);
    pbt_rules_file("// after the examples");
}

/* The store */

static const char *const EVERY_OP[] = {
    AS_ROOT(RUN("'id','-u'")),
    SH("printf `\\\\377\\\\000`; echo err >&2; exit 3"),
    RUN("'head','-c','3M','/dev/zero'"), /* more than is kept */
    SEQ(ECHO, FAIL, ECHO),
    ALT(FAIL, ECHO),
    EACH(FAIL, AS_USER("postgres", RUN("'id','-un'"))),
    PIPE(ECHO, RUN("'tr','a-z','A-Z'")),
    TO_FILE(WORK "/file", ECHO),
    FROM_FILE(WORK "/file", RUN("'cat'")),
    FROM_TEXT("é\\n", RUN("'cat'")),
    SETENV("TZ", "UTC", CHDIR("/tmp", RUN("'pwd'"))),
    ("{'op':'with-accepted-exit-codes','codes':[2],'do':" FAIL "}"),
    ("{'op':'allow-background','do':" ECHO "}"),
    ("{'op':'limits','seconds':1,'do':" RUN("'sleep','100'") "}"),
    ("{'op':'sandbox','workspace':'" WORK "','do':" RUN("'ls'") "}"),
    AS_ROOT("{'op':'write-file','path':'" PBT_SCRATCH "/conf','text':'a\\n'}"),
    AS_ROOT("{'op':'edit-file','path':'" PBT_SCRATCH "/conf','old':'a','new':'b'}"),
    ("{'op':'workspace','root':'" WORK "','action':'list'}"),
};

/* Whenever it runs, it leaves a line in RUNS. */
static char *make_request(gsize number, const char *node)
{
    return g_strdup_printf(
        REQUEST("'id':'%zu'",
                FINALLY("%s",
                        AS_ROOT(REDIRECT("stdout", "'to':'file','mode':'append','path':'" RUNS "'",
                                         RUN("'echo','%zu'"))))),
        number, node, number);
}

static char *call_for_text(PbtClient *client, const char *job, const char *method,
                           GVariant *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, method, arguments, &error);
    char *text = NULL;

    g_assert_no_error(error);
    g_variant_get(reply, "(s)", &text);
    return text;
}

/* All that the broker tells of a job, and its output as the release's planctl prints it. */
static JsonObject *read_job(PbtClient *client, const char *job)
{
    g_autofree char *result = call_for_text(client, job, "Wait", g_variant_new("(u)", 0));
    g_autofree char *preview = call_for_text(client, job, "Describe", NULL);
    g_autofree char *output =
        pbt_shell_output("alice", "{ " OLD " logs %s || true; } 2>&1 | sort | sha256sum", job);
    g_autofree char *all = g_strdup_printf("{\"result\":%s,\"preview\":%s,\"output\":\"%s\"}",
                                           result, preview, output);

    return pbt_parse(all);
}

/* A later release may add members. */
static void assert_holds(JsonNode *now, JsonNode *then, const char *name)
{
    if (!now || JSON_NODE_TYPE(now) != JSON_NODE_TYPE(then) ||
        (!JSON_NODE_HOLDS_OBJECT(then) && !json_node_equal(now, then)))
        g_error("%s was %s, and is %s", name, json_to_string(then, FALSE),
                now ? json_to_string(now, FALSE) : "gone");
    if (!JSON_NODE_HOLDS_OBJECT(then))
        return;

    g_autoptr(GList) names = json_object_get_members(json_node_get_object(then));
    for (const GList *link = names; link; link = link->next)
        assert_holds(json_object_get_member(json_node_get_object(now), link->data),
                     json_object_get_member(json_node_get_object(then), link->data), link->data);
}

static void assert_reads_the_same(PbtClient *client, const char *request, JsonObject *then)
{
    g_autofree char *job = pbt_submit(client, "%s", request);
    g_autoptr(JsonObject) now = read_job(client, job);

    g_assert_cmpstr(job, ==, pbt_string(then, "result.job"));
    assert_holds(pbt_find(now, "result"), pbt_find(then, "result"), "result");
    assert_holds(pbt_find(now, "preview"), pbt_find(then, "preview"), "preview");
    assert_holds(pbt_find(now, "output"), pbt_find(then, "output"), "output");
}

static JsonObject *read_ended_job(PbtClient *client, const char *job)
{
    json_object_unref(pbt_wait(client, job));
    return read_job(client, job);
}

static void approve_at_console(const char *planctl, const char *job)
{
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("root", PBT_ARGV(planctl, "approve", job));

    answer_at(console, job, "y\n");
    pbt_assert_status(console, 0);
}

static void set_up_site(void)
{
    install_released();
    add_released_examples("[ors]*.rules team-*");
    pbt_shell("root", "sed -i -e 's/^#MaxOutputBytes=.*/MaxOutputBytes=1M/' "
                      "-e 's/^#ApprovalTimeout=.*/ApprovalTimeout=77/' " PB_CONFIG_FILE);
    pbt_rule("if (action.lookup('command_line') === '/usr/bin/echo waits') return ASK;"
             "if (/^run-|-file$/.test(id)) return YES;");
}

static void test_what_was_stored_reads_the_same(void)
{
    set_up_site();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func((GDestroyNotify)json_object_unref);

    for (gsize i = 0; i < G_N_ELEMENTS(EVERY_OP); i++) {
        g_ptr_array_add(requests, make_request(i, EVERY_OP[i]));

        g_autofree char *job = pbt_submit(alice, "%s", (char *)requests->pdata[i]);
        g_ptr_array_add(stored, read_ended_job(alice, job));
    }

    /* After the upgrade, these have the old daemon start each kind of new helper. */
    g_ptr_array_add(
        requests,
        make_request(
            requests->len,
            SEQ(GATE, AS_ROOT(RUN("'id','-u'")), FROM_FILE(WORK "/file", RUN("'cat'")),
                AS_ROOT("{'op':'edit-file','path':'" PBT_SCRATCH "/conf','old':'b','new':'c'}"),
                "{'op':'sandbox','workspace':'" WORK "','do':" RUN("'ls'") "}")));
    g_autofree char *runs = pbt_submit(alice, "%s", (char *)requests->pdata[requests->len - 1]);
    g_ptr_array_add(requests, make_request(requests->len, AS_ROOT(RUN("'echo','waits'"))));
    g_autofree char *waits = pbt_submit(alice, "%s", (char *)requests->pdata[requests->len - 1]);
    pbt_wait_at_gate();
    json_object_unref(pbt_wait_for_approval(alice, waits, "console"));

    upgrade();
    pbt_open_gate();
    g_ptr_array_add(stored, read_ended_job(alice, runs));
    pbt_assert_json(stored->pdata[stored->len - 1],
                    "{'result':{'state':'succeeded','stdout':'0\\nout\\nfile\\n'}}");
    approve_at_console(NEW, waits);
    g_ptr_array_add(stored, read_ended_job(alice, waits));
    pbt_assert_json(stored->pdata[stored->len - 1], "{'result':{'stdout':'waits\\n'}}");

    pbt_daemon_stop();
    for (guint i = 0; i < requests->len; i++)
        assert_reads_the_same(alice, requests->pdata[i], stored->pdata[i]);
    pbt_shell("root", "seq 0 %u | cmp - " RUNS, requests->len - 1);

    /* The new daemon answers, with the site's settings. */
    g_autofree char *later = pbt_submit(alice, AS_ROOT(RUN("'echo','waits'")));
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, later, "console");
    g_assert_cmpint(pbt_int(pending, "approval.expires_in"), <=, 77);
    pbt_shell("alice", "test $(planctl history --json | jq '.jobs | length') = %u",
              requests->len + 1);
}

static void test_a_job_that_the_old_daemon_left_does_not_run_again(void)
{
    set_up_site();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    const char *request = REQUEST("'id':'once'", SEQ(SH("echo ran >>" WORK "/runs"), GATE));
    g_autofree char *job = pbt_submit(alice, "%s", request);

    pbt_wait_at_gate();
    upgrade();
    pbt_daemon_kill();

    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", request);
    pbt_assert_json(result, "{'job':'%s','state':'interrupted'}", job);
    pbt_assert_file(WORK "/runs", "ran\n");
}

static void test_a_waiting_console_does_not_keep_the_old_daemon(void)
{
    install_released();
    pbt_allow_all();
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PBT_ARGV(OLD, "approve"));

    pbt_expect(console, "Waiting for plans");
    upgrade();
    pbt_shell("alice", "umask 002; planctl run -c 'echo new | sudo cat' | grep -x new");
}

/* The clients */

/* `planctl` is a command's first words. */
static void use_released_commands(const char *user, const char *planctl)
{
    pbt_rule("if (action.lookup('command_line') === '/usr/bin/echo waits') return ASK;"
             "if (/^run-|-file$/.test(id)) return YES;");
    pbt_shell(user,
              "p() { %s \"$@\"; }\n"
              "test $(p run --root -- id -u) = 0\n"
              "test $(p run -c 'cd /tmp && sudo -u postgres id -un | tr a-z A-Z') = POSTGRES\n"
              "p run --root -- ls /nothing || test $? = 2\n"
              "head -c 3M /dev/urandom >in; p run --root --stdin -- cat <in | cmp - in\n"
              "echo '{\"op\":\"run\",\"argv\":[\"id\"]}' >plan.json\n"
              "p check plan.json | grep 'as alice'\n"
              "p run --json plan.json | jq -e '.state == \"succeeded\"'\n"
              "for i in 1 2; do p run --id once -c 'mkdir " WORK "/once'; done\n"
              "job=$(p run --detach -- sh -c 'echo begun; exec sleep 4244')\n"
              "p jobs | grep $job; p show $job | grep running\n"
              "until p logs $job | grep begun; do :; done\n"
              "p cancel $job; p wait $job || test $? = 130\n"
              "p doctor | grep 'planbrokerd answers'\n"
              "p run --no-ask --root -- echo waits || test $? = 125",
              planctl);

    g_autofree char *line = g_strconcat("exec ", planctl, " run --root -- echo waits", NULL);
    g_autoptr(PbtProcess) run = pbt_start(user, NULL, PBT_ARGV("bash", "-c", line));
    g_autofree char *job = expect_pending(run);
    approve_at_console(OLD, job);
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "waits\n");
}

static void test_the_old_planctl_works_with_the_new_daemon(void)
{
    install_released();
    upgrade();
    use_released_commands("alice", OLD);
    pbt_shell("alice", "test $(" OLD " sudo -u postgres id -un) = postgres");
    pbt_shell("admin", OLD " audit | grep 'echo waits'");

    g_autofree char *call = pbt_json("{'jsonrpc':'2.0','id':1,'method':'tools/call','params':"
                                     "{'name':'execute','arguments':{'command':'sudo id -un'}}}\n");
    g_autoptr(PbtProcess) server = pbt_start_piped("alice", PBT_ARGV(OLD, "mcp"));
    pbt_type(server, call);
    pbt_expect(server, "\"stdout\":\"root\\n\"");
}

static void test_the_old_console_shows_a_new_plan_whole(void)
{
    install_released();
    upgrade();
    g_autoptr(PbtProcess) run = pbt_start(
        "alice", NULL, PLANCTL("run", "--atomic", "-c", "echo text | sudo tee /srv/test/f"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *preview = call_for_text(alice, job, "Describe", NULL);
    g_autoptr(JsonObject) described = pbt_parse(preview);
    g_auto(GStrv) lines = g_strsplit(pbt_string(described, "text"), "\n", -1);
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PBT_ARGV(OLD, "approve", job));
    g_autoptr(GRegex) colour = g_regex_new("\033\\[[0-9;]*m", 0, 0, NULL);

    answer_at(console, job, "y\n");
    pbt_assert_status(console, 0);
    pbt_assert_status(run, 0);

    g_autofree char *screen = g_regex_replace_literal(colour, console->out, -1, 0, "", 0, NULL);
    g_assert_cmpuint(g_strv_length(lines), >, 3);
    for (gsize i = 0; lines[i]; i++)
        pbt_assert_contains(screen, g_strstrip(lines[i]));
}

static void test_the_old_planctl_reaches_a_new_host(void)
{
    install_released();
    upgrade();
    set_up_ssh("bob", "alice");
    use_released_commands("bob", OLD " --host far");
}

static void test_the_new_planctl_reaches_an_old_host(void)
{
    install_released();
    set_up_ssh("bob", "alice");
    use_released_commands("bob", NEW " --host far");
}

static void assert_too_old(const char *user, const char *planctl, const char *const *commands,
                           const char *sentence)
{
    for (; *commands; commands++) {
        g_autofree char *line = g_strjoin(" ", planctl, *commands, NULL);
        g_autoptr(PbtProcess) run = pbt_start_on_terminal(user, PBT_ARGV("bash", "-c", line));

        pbt_assert_status(run, 125);
        pbt_assert_contains(run->out, sentence);
    }
}

static void test_the_error_says_that_the_other_side_is_too_old(void)
{
    const char *const *commands =
        PBT_ARGV("run <(echo '{\"op\":\"print\",\"text\":\"x\"}')",
                 "run -c 'for f in $(ls /srv); do sudo ls $f; done'",
                 "check --atomic --root -- touch /srv/x", "run -u root:adm -- id",
                 "run --tty -- id", "diff $(cat " WORK "/job)", "undo $(cat " WORK "/job)",
                 "confirm $(cat " WORK "/job)", "history", "grants", "task -- true", "watch");

    install_released();
    set_up_ssh("bob", "alice");
    pbt_allow_all();
    pbt_shell("alice", "planctl run --detach -- true >" WORK "/job");
    assert_too_old("bob", NEW " --host far", commands,
                   "planbroker on far is older than this planctl; upgrade it there");
    assert_too_old("alice", NEW, commands, "the running broker is older than this planctl");
    g_assert_cmpuint(pbt_count_records(NULL, "step-started"), ==, 1);

    upgrade();
    g_autoptr(PbtProcess) wrong =
        pbt_planctl("bob", "--host", "far", "run", "-u", "nosuch", "--", "id");
    g_autoptr(PbtProcess) refused = pbt_planctl("bob", "--host", "far", "audit");
    pbt_assert_status(wrong, 125);
    pbt_assert_lacks(wrong->err, "older");
    pbt_assert_status(refused, 125);
    pbt_assert_lacks(refused->err, "older");
}

/* The rules */

#define SANDBOX(members, node)                                                                     \
    "{'op':'sandbox','workspace':'/srv/workspaces/alice'" members ",'do':" node "}"
#define JOURNAL RUN("'journalctl','-b'")

static const char *const RELEASED_PLANS[] = {
    AS_ROOT(RESTART),
    AS_ROOT(JOURNAL),
    ECHO,
    SANDBOX("", ECHO),
    PIPE(AS_ROOT(JOURNAL), RUN("'grep','x'")),
    AS_ROOT(RUN("'systemctl','restart','nginx','ssh'")),
    AS_ROOT(RUN("'journalctl','--vacuum-size=1'")),
    AS_ROOT(RUN("'cat','/var/log/dpkg.log'")),
    AS_ROOT(RUN("'env','systemctl','restart','nginx'")),
    AS_ROOT(SETENV("TZ", "UTC", RESTART)),
    AS_ROOT(TO_FILE("/etc/motd", JOURNAL)),
    AS_ROOT(FROM_FILE("/etc/shadow", JOURNAL)),
    AS_ROOT("{'op':'allow-background','do':" RESTART "}"),
    AS_ROOT("{'op':'write-file','path':'/etc/new','text':''}"),
    AS_ROOT(SH("systemctl restart nginx")),
    AS_USER("postgres", SANDBOX("", ECHO)),
    AS_USER("postgres", JOURNAL),
    SH("true"),
    RUN("'xargs','echo'"),
    RUN("'python3','-c','pass'"),
    ("{'op':'allow-background','do':" ECHO "}"),
    SANDBOX(",'network':true", ECHO),
    "{'op':'sandbox','workspace':'/srv/test/work','do':" ECHO "}",
};

/* Each puts something new around a step that a rule allows. */
static const char *const NEW_PLANS[] = {
    AS_USER("root:adm", RESTART),
    AS_USER(":adm", ECHO),
    REQUEST("'terminal':true", AS_ROOT(JOURNAL)),
    REQUEST("'terminal':true", ECHO),
    AS_ROOT(SETENV("PGPASSWORD", "x", RESTART)),
    AS_ROOT("{'op':'keep','paths':['/etc/shadow'],'do':" RESTART "}"),
    AS_ROOT("{'op':'glob','name':'x','words':[{'wild':['/root/*']}]}"),
    AS_ROOT(TO_FILE("/etc/motd", "{'op':'print','text':'x'}")),
    "{'grant':{}}",
    "{'grant':{'users':['postgres']}}",
};

static char *decide(const char *request)
{
    g_autoptr(JsonObject) preview = pbt_check("alice", "%s", request);

    return g_strdup(pbt_string(preview, "decision"));
}

static void assert_examples_allow_no_more(const char *names)
{
    g_autoptr(GPtrArray) before = g_ptr_array_new_null_terminated(0, g_free, TRUE);

    install_released();
    add_released_examples(names);
    for (gsize i = 0; i < G_N_ELEMENTS(RELEASED_PLANS); i++)
        g_ptr_array_add(before, decide(RELEASED_PLANS[i]));
    g_assert_true(g_strv_contains((const char *const *)before->pdata, "allow"));
    g_assert_true(g_strv_contains((const char *const *)before->pdata, "ask"));

    upgrade();
    pbt_rules_file("// after the upgrade");
    for (gsize i = 0; i < G_N_ELEMENTS(RELEASED_PLANS); i++)
        assert_decision("alice", RELEASED_PLANS[i], before->pdata[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(NEW_PLANS); i++) {
        g_autofree char *decision = decide(NEW_PLANS[i]);

        if (g_str_equal(decision, "allow"))
            g_error("%s allow %s", names, NEW_PLANS[i]);
    }
}

static void test_the_old_examples_allow_no_more(void)
{
    assert_examples_allow_no_more("*.rules");
    assert_examples_allow_no_more("own-steps.rules");
    assert_examples_allow_no_more("re*.rules sandbox-* team-*");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/upgrade/what-was-stored-reads-the-same",
                               test_what_was_stored_reads_the_same);
    pbt_add("/upgrade/a-job-that-the-old-daemon-left-does-not-run-again",
            test_a_job_that_the_old_daemon_left_does_not_run_again);
    pbt_add("/upgrade/a-waiting-console-does-not-keep-the-old-daemon",
            test_a_waiting_console_does_not_keep_the_old_daemon);
    pbt_add("/upgrade/the-old-planctl-works-with-the-new-daemon",
            test_the_old_planctl_works_with_the_new_daemon);
    pbt_add("/upgrade/the-old-console-shows-a-new-plan-whole",
            test_the_old_console_shows_a_new_plan_whole);
    pbt_add("/upgrade/the-old-planctl-reaches-a-new-host", test_the_old_planctl_reaches_a_new_host);
    pbt_add("/upgrade/the-new-planctl-reaches-an-old-host",
            test_the_new_planctl_reaches_an_old_host);
    pbt_add("/upgrade/the-error-says-that-the-other-side-is-too-old",
            test_the_error_says_that_the_other_side_is_too_old);
    pbt_add("/upgrade/the-old-examples-allow-no-more", test_the_old_examples_allow_no_more);
    return g_test_run();
}
