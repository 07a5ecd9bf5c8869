/* The example rules, and those that the first release had besides, set up as their own comments
 * say: what each allows, and what it must not. */
#include "client.h"

#define EXAMPLES "/usr/share/doc/planbroker/examples/rules"
#define RESTART RUN("'systemctl','restart','nginx'")
#define BACKGROUND(node) "{'op':'allow-background','do':" node "}"
#define SANDBOX(workspace, more, node)                                                             \
    "{'op':'sandbox','workspace':'" workspace "'," more "'do':" node "}"

/* Runs the indented commands of each example's comment, after undoing those of earlier tests. */
static void install(const char *const *names)
{
    g_autofree char *list = g_strjoinv(" ", (char **)names);

    pbt_shell("root",
              "rm -rf /etc/polkit-1/rules.d/[2-9]* /srv/workspaces\n"
              "sed -i -E '/^(webops|diagnostics|own-steps|dba|agents):/d' /etc/group /etc/gshadow\n"
              "gpasswd --members '' planbroker-inspect\n"
              "cd $(mktemp -d); cp " EXAMPLES "/* " PBT_SOURCE "/tests/system/released-rules/* .\n"
              "for name in %s; do sed -n 's|^//   ||p' $name.rules | sh -e || exit; done",
              list);
    /* polkitd reads all files again when one changes, so this waits for the examples too. */
    pbt_rules_file("// after the examples");
}

static void assert_root_commands(const char *decision, const char *const *commands)
{
    for (; *commands; commands++) {
        g_autofree char *plan = g_strdup_printf(AS_ROOT(RUN("%s")), *commands);

        assert_decision("alice", plan, decision);
    }
}

static void test_a_group_restarts_one_service(void)
{
    install(PBT_ARGV("restart-one-service"));
    pbt_write("root", "/run/systemd/system/nginx.service", 0644,
              "[Service]\nType=oneshot\nExecStart=touch /srv/test/restarted\n");
    pbt_write("alice", "/srv/test/own/systemctl", 0755, "#!/bin/sh\n");
    pbt_assert_outcome("alice", AS_ROOT(RESTART), "{'state':'succeeded','authorized_by':'rule'}");
    g_assert_true(pbt_exists("/srv/test/restarted"));
    assert_root_commands("allow", PBT_ARGV("'/bin/systemctl','restart','nginx.service'"));

    assert_decision("bob", AS_ROOT(RESTART), "ask");
    assert_root_commands(
        "ask",
        PBT_ARGV("'systemctl','stop','nginx'", "'systemctl','restart','ssh'",
                 "'systemctl','restart','nginx','ssh'", "'systemctl','restart','nginx-other'",
                 "'systemctl','restart nginx'", "'/srv/test/own/systemctl','restart','nginx'"));
    assert_decision("alice", AS_ROOT(SEQ(RESTART "," RUN("'id'"))), "ask");
    assert_decision("alice", AS_ROOT(TO_FILE("/etc/motd", RESTART)), "ask");
    assert_decision("alice", AS_ROOT(SETENV("TERM", "dumb", RESTART)), "ask");
    assert_decision("alice", AS_ROOT(BACKGROUND(RESTART)), "ask");
    assert_decision("alice", AS_USER("postgres", RESTART), "ask");
    assert_decision("alice", AS_USER("planbroker", RESTART), "ask");
}

static void test_diagnostics_only_read(void)
{
    install(PBT_ARGV("read-only-diagnostics"));
    pbt_assert_outcome("alice", AS_ROOT(RUN("'systemctl','is-active','dbus'")),
                       "{'authorized_by':'rule','stdout':'active\\n'}");
    assert_root_commands(
        "allow", PBT_ARGV("'journalctl'", "'journalctl','-xe','-u','ssh.service','-n','50'",
                          "'journalctl','-b','-p','err','--no-pager'",
                          "'systemctl','status','getty@tty1','ssh'", "'systemctl','--failed'",
                          "'dmesg','-T'", "'ss','-tulpn'", "'df','-h'", "'lsblk'"));

    assert_root_commands(
        "ask", PBT_ARGV("'journalctl','--vacuum-size=1'", "'journalctl','-b','--rotate'",
                        "'journalctl','--cursor-file=/etc/nologin'", "'journalctl','-u','--rotate'",
                        "'journalctl','-D','/root'", "'journalctl','-b\\n'",
                        "'journalctl','-u ssh'", "'systemctl','stop','ssh'",
                        "'systemctl','status','-H','far'", "'systemctl','--failed','stop','ssh'",
                        "'dmesg','-C'", "'dmesg','-F','/etc/shadow'", "'ss','-K'",
                        "'ss','-tD','/etc/passwd'", "'cat','/etc/shadow'", "'env','/usr/bin/df'"));
    assert_decision("bob", AS_ROOT(RUN("'journalctl'")), "ask");
    assert_decision("alice", AS_ROOT(TO_FILE("/etc/motd", RUN("'df'"))), "ask");
    assert_decision("alice", AS_ROOT(FROM_FILE("/etc/shadow", RUN("'df'"))), "ask");
    assert_decision("alice", AS_ROOT(SETENV("TERM", "dumb", RUN("'df'"))), "ask");
    assert_decision("alice", AS_USER("planbroker", RUN("'df'")), "ask");
}

static void test_own_steps_need_nobody(void)
{
    install(PBT_ARGV("own-steps", "read-only-diagnostics"));
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "--no-ask", "-c",
                    "sudo journalctl -u planbroker | grep -c 'alice' > /home/alice/count");

    pbt_assert_status(run, 0);
    g_assert_true(pbt_exists("/home/alice/count"));
    pbt_shell("alice", "mkdir project");
    assert_decision("alice", SANDBOX("/home/alice/project", "", SH("make")), "allow");
    assert_decision("alice", SANDBOX("/home/alice/project", "'network':true,", RUN("'id'")),
                    "allow");
    assert_decision("alice", SANDBOX("/home/alice/project", "'network':true,", SH("make")), "ask");
    assert_decision(
        "alice", SANDBOX("/home/alice/project", "'network':true,", RUN("'nice','bash','-c','id'")),
        "ask");

    assert_decision("bob", RUN("'id'"), "ask");
    assert_decision("alice", SH("id"), "ask");
    assert_decision("alice", BACKGROUND(RUN("'id'")), "ask");
    assert_decision("alice", AS_ROOT(RUN("'id'")), "ask");
    assert_decision("alice", AS_USER("bob", RUN("'id'")), "ask");
    assert_decision("alice", AS_ROOT(FROM_FILE("/etc/shadow", AS_SELF(RUN("'cat'")))), "ask");
}

static void test_nothing_opaque_can_be_approved(void)
{
    install(PBT_ARGV("never-opaque"));
    pbt_write("root", "/etc/polkit-1/rules.d/60-all.rules", 0644,
              "polkit.addRule(function (action) {\n"
              "    if (action.id === 'org.planbroker.run-opaque') return polkit.Result.YES;\n"
              "});\n");
    pbt_rules_file("// after a rule that allows");
    pbt_write("alice", "/srv/test/own/tool", 0755, "#!/bin/sh\n");
    pbt_assert_outcome("admin", AS_ROOT(SH("id")),
                       "{'state':'denied','error':{'code':'policy-denied'}}");
    assert_decision("alice", SH("id"), "deny");
    assert_root_commands(
        "deny", PBT_ARGV("'nice','bash','-c','id'", "'python3','-c','pass'", "'/srv/test/own/tool'",
                         "'timeout','9','/srv/test/own/tool'", "'python3','/srv/test/own/tool'"));
    assert_decision("alice", AS_ROOT(SEQ(RUN("'id'") "," RUN("'not-there-yet'"))), "deny");

    assert_decision("alice", AS_ROOT(RUN("'id'")), "ask");
    assert_decision("alice", SANDBOX("/srv/test/own", "", SH("make")), "ask");
}

/* Answers "y" at the console, and returns at the point where a password is due. */
static PbtProcess *say_yes(const char *user, const char *job, gboolean is_requester)
{
    PbtProcess *console = pbt_start_on_terminal(user, PLANCTL("approve", job));

    if (!is_requester)
        pbt_type_password(console, user);
    pbt_expect(console, QUESTION);
    pbt_type(console, "y\n");
    return console;
}

static void assert_password_of(const char *owner, PbtProcess *console)
{
    g_autofree char *prompt = g_strdup_printf("Authenticating as: %s", owner);

    pbt_expect(console, prompt);
}

static void test_a_team_approves_one_accounts_steps(void)
{
    install(PBT_ARGV("team-approves-one-account"));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, AS_USER("postgres", RUN("'id','-un'")));
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    /* Being a member is not enough, and neither is being the requester. */
    g_free(pbt_call_fails(bob, job, "Describe", NULL, "NotFound"));
    g_free(pbt_call_fails(bob, job, "Approve", g_variant_new("(s)", pbt_string(pending, "digest")),
                          "AccessDenied"));
    PbtProcess *requester = say_yes("alice", job, TRUE);
    assert_password_of("admin", requester);
    pbt_process_free(requester);

    g_autoptr(PbtProcess) member = say_yes("bob", job, FALSE);
    pbt_type_password(member, "bob");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'authorized_by':'human','stdout':'postgres\\n'}");

    g_autoptr(PbtProcess) agent = pbt_client_start_agent(bob);
    g_free(pbt_submit(bob, AS_USER("postgres", RUN("'id'"))));
    assert_password_of("bob", agent);
}

/* Its rule is about plans, and must not come to allow a session or a grant. */
static void test_a_released_team_gets_no_more(void)
{
    install(PBT_ARGV("team-approves-one-account"));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = pbt_submit(alice, "{'grant':{'users':['postgres']}}");
    g_autoptr(PbtProcess) console = open_session("bob");

    pbt_expect(console, "Each approval takes a password");
    answer_at(console, grant, "s\n");
    pbt_expect(console, "Waiting for plans");
    pbt_type(console, "u");
    assert_password_of("admin", console);
    g_clear_pointer(&console, pbt_process_free);

    g_autoptr(PbtProcess) member = say_yes("bob", grant, FALSE);
    assert_password_of("admin", member);
}

static void test_a_teams_session_covers_only_its_account(void)
{
    install(PBT_ARGV("team"));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("bob");
    g_autofree char *theirs = pbt_submit(alice, AS_USER("postgres", RUN("'id','-un'")));

    answer_at(console, theirs, "y\n");
    g_autoptr(JsonObject) result = pbt_wait(alice, theirs);
    pbt_assert_json(result, "{'approver':'bob','stdout':'postgres\\n'}");
    g_assert_cmpuint(count_password_prompts(console), ==, 1);
    g_clear_pointer(&console, pbt_process_free);

    const char *const others[][2] = {{AS_ROOT(RUN("'id'")), "y\n"},
                                     {"{'grant':{'users':['postgres']}}", "y\n"},
                                     {AS_USER("postgres", RUN("'id'")), "g\n"}};
    for (gsize i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(PbtProcess) member = open_session("bob");
        g_autofree char *job = pbt_submit(alice, "%s", others[i][0]);

        answer_at(member, job, others[i][1]);
        assert_password_of("admin", member);
        pbt_cancel(alice, job);
    }
}

static void test_a_laptop_has_short_tasks(void)
{
    install(PBT_ARGV("laptop"));
    assert_decision("alice", PIPE(AS_ROOT(RUN("'journalctl'")), RUN("'grep','x'")), "allow");
    assert_decision("alice", "{'grant':{'seconds':7200,'opaque':true}}", "ask");
    assert_decision("alice", "{'grant':{'seconds':7201}}", "deny");
    assert_decision("alice", "{'grant':{'background':true}}", "deny");
    assert_decision("alice", AS_ROOT(RESTART), "ask");
}

static void test_a_servers_agent_is_never_prompted(void)
{
    install(PBT_ARGV("server"));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *grant = pbt_submit(alice, "{'grant':{}}");
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, grant, "console");
    g_autoptr(PbtProcess) console = open_session("admin");

    pbt_assert_json(pending, "{'approval':{'why':'policy'}}");
    assert_decision("alice", SEQ(AS_ROOT(RUN("'journalctl'")), RUN("'touch','a'")), "allow");
    assert_decision("alice", SH("id"), "ask");
    assert_decision("alice", AS_ROOT(RESTART), "ask");
    answer_at(console, grant, "y\n");
    wait_until_in_force(grant);
    assert_decision("alice", AS_ROOT(RESTART), "allow");
    g_assert_cmpuint(count_password_prompts(agent), ==, 0);
}

static void test_a_team_approves_nothing_else(void)
{
    static const char *const PLANS[] = {
        AS_ROOT(RUN("'id'")),
        RUN("'id'"),
        SEQ(AS_USER("postgres", RUN("'id'")) "," AS_ROOT(RUN("'id'"))),
        AS_ROOT(TO_FILE("/etc/motd", AS_USER("postgres", RUN("'id'")))),
    };

    install(PBT_ARGV("team-approves-one-account"));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *job = pbt_submit(alice, "%s", PLANS[i]);
        g_autoptr(PbtProcess) member = say_yes("bob", job, FALSE);

        assert_password_of("admin", member);
    }
}

static void test_nobody_approves_their_own_plan(void)
{
    static const char *const PLANS[] = {AS_ROOT(RUN("'id'")), RUN("'id'")};

    install(PBT_ARGV("nobody-approves-their-own"));
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(admin);
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *job = pbt_submit(admin, "%s", PLANS[i]);
        g_autoptr(JsonObject) pending = pbt_wait_for_approval(admin, job, "console");
        g_autoptr(PbtProcess) own = say_yes("admin", job, TRUE);

        pbt_expect(own, "policy does not let you approve");
        assert_state(job, "pending");
    }
    g_autofree char *grant = pbt_submit(admin, "{'grant':{}}");
    g_autoptr(PbtProcess) own = say_yes("admin", grant, TRUE);
    pbt_expect(own, "policy does not let you approve");
    pbt_poll(agent);
    pbt_assert_lacks(agent->out, "Password");

    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'id','-u'")));
    G_GNUC_UNUSED g_autoptr(PbtProcess) other = say_yes("admin", job, FALSE);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'authorized_by':'human','stdout':'0\\n'}");
}

static void test_sandboxes_stay_beneath_one_directory(void)
{
    install(PBT_ARGV("sandbox-beneath-directory"));
    pbt_write("alice", "/srv/workspaces/alice/project/file", 0644, "text\n");
    pbt_write("alice", "/srv/workspaces/alice-old/file", 0644, "");
    pbt_assert_outcome("alice", SANDBOX("/srv/workspaces/alice/project", "", SH("cat file")),
                       "{'authorized_by':'rule','stdout':'text\\n'}");
    assert_decision("alice", "{'op':'workspace','root':'/srv/workspaces/alice','action':'list'}",
                    "allow");

    assert_decision("bob", SANDBOX("/srv/workspaces/alice", "", SH("id")), "ask");
    assert_decision("alice", SANDBOX("/srv/workspaces/alice-old", "", SH("id")), "ask");
    assert_decision("alice", SANDBOX("/srv/workspaces/alice/../alice-old", "", SH("id")), "ask");
    assert_decision("alice", SANDBOX("/srv/workspaces/alice", "'network':true,", SH("id")), "ask");
    assert_decision("alice", AS_USER("bob", SANDBOX("/srv/workspaces/alice", "", SH("id"))), "ask");
    assert_decision("alice", CHDIR("/srv/workspaces/alice", RUN("'id'")), "ask");
    assert_decision(
        "alice", TO_FILE("/home/alice/x", SANDBOX("/srv/workspaces/alice", "", SH("id"))), "ask");
}

static void test_copying_them_all_grants_a_bystander_nothing(void)
{
    g_autofree char *names =
        pbt_shell_output("root", "cd " PBT_SOURCE "/polkit-actions/examples; basename -s .rules *");
    g_auto(GStrv) all = g_strsplit(names, "\n", -1);

    install((const char *const *)all);
    assert_decision("admin", "{'grant':{}}", "ask");
    assert_decision("admin", AS_ROOT(RESTART), "ask");
    assert_decision("admin", AS_ROOT(RUN("'journalctl'")), "ask");
    assert_decision("admin", AS_USER("postgres", RUN("'id'")), "ask");
    assert_decision("admin", RUN("'id'"), "ask");
    assert_decision("alice", PIPE(AS_ROOT(RUN("'journalctl'")) "," RUN("'grep','x'")), "allow");
}

static void test_check_names_each_action_and_its_answer(void)
{
    install(PBT_ARGV("read-only-diagnostics", "never-opaque"));
    g_autoptr(PbtProcess) check =
        pbt_planctl("alice", "check", "-c", "sudo journalctl -b | xargs echo");

    pbt_assert_status(check, 0);
    pbt_assert_contains(check->out, "  allow  org.planbroker.run-as-root     step 1\n"
                                    "  ask    org.planbroker.run-as-self     step 2\n"
                                    "  deny   org.planbroker.run-opaque      step 2\n"
                                    "\nPolicy denies this plan.\n");
    g_assert_cmpuint(pbt_count_records(NULL, "step-started"), ==, 0);
}

/* The broker never prompts for a step's or a file's action, and for "grant" only once those for
 * approving have passed. pkcheck exits with 1 for a "no", and with 2 where it would prompt. */
static void test_a_servers_agent_is_denied_all_that_prompts(void)
{
    install(PBT_ARGV("server"));
    g_autofree char *open = pbt_shell_output(
        "alice", "for id in $(pkaction | grep '^org.planbroker' | "
                 "grep -vE '[.]run-|-file$|list-names|grant'); do\n"
                 "status=0; pkcheck --action-id $id --process $$ &>/dev/null || status=$?\n"
                 "[ $status = 1 ] || echo $id; done; echo end");

    g_assert_cmpstr(open, ==, "end");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/example-rules/a-group-restarts-one-service", test_a_group_restarts_one_service);
    pbt_add("/example-rules/diagnostics-only-read", test_diagnostics_only_read);
    pbt_add("/example-rules/own-steps-need-nobody", test_own_steps_need_nobody);
    pbt_add("/example-rules/nothing-opaque-can-be-approved", test_nothing_opaque_can_be_approved);
    pbt_add("/example-rules/a-team-approves-one-accounts-steps",
            test_a_team_approves_one_accounts_steps);
    pbt_add("/example-rules/a-released-team-gets-no-more", test_a_released_team_gets_no_more);
    pbt_add("/example-rules/a-teams-session-covers-only-its-account",
            test_a_teams_session_covers_only_its_account);
    pbt_add("/example-rules/a-laptop-has-short-tasks", test_a_laptop_has_short_tasks);
    pbt_add("/example-rules/a-servers-agent-is-never-prompted",
            test_a_servers_agent_is_never_prompted);
    pbt_add("/example-rules/a-team-approves-nothing-else", test_a_team_approves_nothing_else);
    pbt_add("/example-rules/nobody-approves-their-own-plan", test_nobody_approves_their_own_plan);
    pbt_add("/example-rules/sandboxes-stay-beneath-one-directory",
            test_sandboxes_stay_beneath_one_directory);
    pbt_add("/example-rules/copying-them-all-grants-a-bystander-nothing",
            test_copying_them_all_grants_a_bystander_nothing);
    pbt_add("/example-rules/check-names-each-action-and-its-answer",
            test_check_names_each_action_and_its_answer);
    pbt_add("/example-rules/a-servers-agent-is-denied-all-that-prompts",
            test_a_servers_agent_is_denied_all_that_prompts);
    return g_test_run();
}
