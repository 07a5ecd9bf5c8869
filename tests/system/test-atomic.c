/* --keep, --atomic, --after-undo and --confirm. */
#include "changing.h"
#include "fault.h"

#define DAMAGE AS_ROOT(SEQ(REPLACE(CONF, "broken"), RUN("'rm','" KEY "'")))
#define NOTE AS_ROOT(SH("head -n 1 " CONF " >>/run/after-undo"))
#define GUARDED(members, node) KEEP("'atomic':true,'after_undo':" NOTE members, node)

static char *set_up(void)
{
    pbt_allow_all();
    make_files();
    pbt_shell("root", "rm -f /run/after-undo");
    return fingerprint(PBT_SCRATCH);
}

static void assert_rolled_back(PbtClient *client, const char *job, const char *files,
                               const char *pattern)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json(result, "{'changes':{'files':[],'rolled_back':true,'undo':null}}");
    pbt_assert_aftermath(client, job, pattern);
    assert_fingerprint(files);
    pbt_assert_file("/run/after-undo", "1\n");
    g_assert_cmpuint(pbt_count_records(job, "rolled-back"), ==, 1);
    pbt_shell("root", "rm /run/after-undo");
}

static void test_a_broken_nginx_configuration_is_put_back(void)
{
    pbt_shell("root", "dpkg --install /var/cache/optional/nginx*.deb; systemctl start nginx");
    g_autofree char *before = fingerprint("/etc/nginx");
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL,
                  PLANCTL("run", "--atomic", "--after-undo", "sudo systemctl reload nginx", "-c",
                          "set -e; cd /etc/nginx\n"
                          "sudo sed -i 's/^worker_processes.*/worker_processes many;/' nginx.conf\n"
                          "echo 'server { listen 8080 }' | sudo tee conf.d/status.conf\n"
                          "echo 'text/x-plan plan;' | sudo tee -a mime.types\n"
                          "sudo rm sites-enabled/default\n"
                          "sudo nginx -t\n"
                          "sudo systemctl reload nginx"));
    g_autofree char *job = expect_pending(run);

    pbt_approve(job);
    pbt_finish(run);
    pbt_assert_status(run, 1);
    pbt_assert_contains(run->err, "nginx.conf test failed");
    pbt_assert_contains(run->err, "was rolled back: its files are as they were");

    g_autofree char *after = fingerprint("/etc/nginx");
    g_autoptr(JsonObject) result = result_of(job);
    g_assert_cmpstr(after, ==, before);
    pbt_assert_json(result,
                    "{'steps':[{},{},{},{},{},{},{'program':'/usr/sbin/nginx','exit_code':1},"
                    "{'state':'skipped'},{'program':'/usr/bin/systemctl','exit_code':0}]}");
    pbt_shell("root", "curl -fs localhost | grep -i nginx; systemctl stop nginx");
}

static void test_a_failure_a_cancel_and_a_timeout_roll_back(void)
{
    g_autofree char *files = set_up();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *failed = pbt_submit(alice, GUARDED("", SEQ(DAMAGE, LEAVE("3"))));

    assert_rolled_back(alice, failed, files, "{'state':'failed','exit_code':3}");

    g_autofree char *late =
        pbt_submit(alice, "{'timeout':3,'plan':" GUARDED("", SEQ(DAMAGE, GATE)) "}");
    assert_rolled_back(alice, late, files, "{'state':'timed-out'}");

    pbt_shell("root", "rm -f " PBT_SCRATCH "/gate-*");
    g_autofree char *cancelled = pbt_submit(alice, GUARDED("", SEQ(DAMAGE, GATE)));
    PBT_WAIT_UNTIL(!pbt_exists(KEY));
    pbt_cancel(alice, cancelled);
    assert_rolled_back(alice, cancelled, files, "{'state':'cancelled'}");
}

static void test_a_plan_that_succeeds_stands(void)
{
    g_autofree char *files = set_up();
    g_autoptr(JsonObject) result = pbt_execute("alice", GUARDED("", SEQ(DAMAGE, LEAVE("0"))));

    pbt_assert_json(result, "{'state':'succeeded','changes':{'files':['" CONF "','" KEY "'],"
                            "'rolled_back':null},'steps':[{},{},{'state':'skipped'}]}");
    g_free(undo(pbt_string(result, "job")));
    assert_fingerprint(files);
}

static void test_keep_covers_what_any_program_does(void)
{
    pbt_allow_all();
    make_tree();
    g_autofree char *files = fingerprint(PBT_SCRATCH);
    g_autoptr(JsonObject) result = run_there(
        "--atomic", "--keep", "tree", "--keep", "key.gz", "--keep", (KEY), "-c",
        ("sudo touch tree/a; sudo gzip key; sudo find tree -name 'b*' -delete; "
         "sudo perl -pi -e s/ELF/elf/ tree/sub/program; sudo git init -q tree/repository; false"));

    pbt_assert_json(result, "{'state':'failed','changes':{'files':[],'rolled_back':true}}");
    assert_fingerprint(files);

    g_autoptr(JsonObject) kept =
        run_there("--keep", "key", "--keep", "key.gz", "-c", "sudo gzip key; false");
    pbt_assert_json(kept, "{'changes':{'files':['" KEY "','" KEY ".gz'],'rolled_back':null}}");
    g_free(undo(pbt_string(kept, "job")));
    assert_fingerprint(files);
}

static void test_root_and_own_files_are_kept_too(void)
{
    g_autofree char *files = set_up();

    pbt_shell("root", "! planctl run --atomic -c 'rm " KEY "; false'");
    assert_fingerprint(files);
    pbt_shell("alice",
              "echo mine >f; ! planctl run --atomic --keep f -c 'rm f; false'; grep mine f");
}

static void test_what_somebody_else_changed_stays(void)
{
    g_autofree char *files = set_up();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(alice, ATOMIC(SEQ(DAMAGE, GATE, RUN("'false'"))));

    pbt_write("root", CONF, 0644, "a colleague's mend");
    pbt_open_gate();
    g_autoptr(PbtProcess) wait = pbt_planctl("alice", "wait", job);
    pbt_assert_contains(wait->err, "was rolled back, but not all of its files");
    pbt_assert_contains(wait->err, CONF " was not put back: it has changed since");
    pbt_assert_file(CONF, "a colleague's mend");
    pbt_assert_file(KEY, SECRET_TEXT "\n");
}

static void test_after_a_crash_the_result_says_how_to_undo(void)
{
    g_autofree char *files = set_up();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(
        alice, KEEP("'atomic':true,'paths':['" CONF "']",
                    AS_ROOT(SEQ(RUN("'rm','" KEY "'"), SH(PBT_BIN "/gate; echo late >" CONF)))));

    pbt_daemon_kill();
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'interrupted','changes':{'undo':'planctl undo %s'}}", job);
    pbt_assert_contains(pbt_string(result, "error.message"), "\"planctl undo ");
    assert_no_undo(job, "is still running");
    pbt_open_gate();
    pbt_wait_for_no_step();
    pbt_assert_file(CONF, "late\n");
    pbt_shell("alice", "planctl undo %s | grep 'The job was cut off'", job);
    assert_fingerprint(files);
}

static char *submit_for_confirmation(PbtClient *client, int seconds)
{
    char *job =
        pbt_submit(client, "{'timeout':2,'plan':" GUARDED(",'confirm':%d", DAMAGE) "}", seconds);

    pbt_shell("root", "until planctl show %s | grep 'planctl confirm'; do :; done", job);
    return job;
}

static void test_only_its_user_confirms_and_only_in_time(void)
{
    g_autofree char *files = set_up();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *early = pbt_run_to_gate(alice, KEEP("'confirm':60", GATE));

    g_free(pbt_call_fails(alice, early, "Confirm", NULL, "InvalidRequest"));
    pbt_cancel(alice, early);

    /* The wait is longer than the plan's timeout. */
    g_autofree char *missed = submit_for_confirmation(alice, 3);
    assert_rolled_back(alice, missed, files, "{'exit_code':124,'error':{'code':'unconfirmed'}}");
    g_free(pbt_call_fails(alice, missed, "Confirm", NULL, "InvalidRequest"));

    pbt_rule("return YES;");
    g_autofree char *job = submit_for_confirmation(alice, 60);
    g_free(pbt_call_fails(bob, job, "Confirm", NULL, "AccessDenied"));
    pbt_shell("alice", "planctl diff %s | grep -x +broken; planctl confirm %s", job, job);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded','confirmation':{'expires_in':null}}");
    pbt_assert_file(CONF, "broken");
    g_assert_cmpuint(pbt_count_records(job, "confirmed"), ==, 1);
}

static void test_whatever_ends_the_wait_rolls_back(void)
{
    g_autofree char *files = set_up();
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *cancelled = submit_for_confirmation(alice, 60);

    pbt_cancel(alice, cancelled);
    assert_rolled_back(alice, cancelled, files, "{'state':'cancelled'}");

    g_autofree char *stopped = submit_for_confirmation(alice, 60);
    pbt_daemon_stop();
    assert_rolled_back(alice, stopped, files, "{'state':'interrupted'}");

    g_autofree char *limited =
        pbt_submit(alice, "{'op':'limits','seconds':2,'do':" GUARDED(",'confirm':60", DAMAGE) "}");
    assert_rolled_back(alice, limited, files, "{'exit_code':124}");
}

#define MOVE_SSHD                                                                                  \
    "--after-undo", "sudo systemctl restart ssh", "-c",                                            \
        "sudo sed -i 's/^#Port 22/Port 2222/' /etc/ssh/sshd_config && sudo systemctl restart ssh"

static gboolean listens_on(int port)
{
    g_autofree char *sockets = pbt_shell_output("root", "ss -Hltn sport = %d", port);

    return sockets[0] != '\0';
}

static void test_an_unconfirmed_sshd_port_reverts_by_itself(void)
{
    pbt_allow_all();
    set_up_ssh("bob", "alice");
    g_autofree char *before = fingerprint("/etc/ssh");
    g_autoptr(PbtProcess) run =
        pbt_start("bob", NULL, PLANCTL("run", "--host", "far", "--confirm", "4", MOVE_SSHD));

    pbt_expect(run, "unless you check its work and run: planctl confirm --host far ");
    pbt_shell("root", "pkill -KILL -u bob; pkill -KILL -u alice");
    g_assert_true(listens_on(2222) && !listens_on(22));
    pbt_shell("bob", "! planctl jobs --host far");
    PBT_WAIT_UNTIL(listens_on(22));

    g_autofree char *job = newest_job("alice");
    g_autoptr(JsonObject) result = outcome_of(job);
    g_autofree char *after = fingerprint("/etc/ssh");
    pbt_assert_json(result, "{'error':{'code':'unconfirmed'},'changes':{'rolled_back':true}}");
    g_assert_cmpstr(after, ==, before);
    pbt_shell("bob", "planctl history --host far | grep 'rolled back'");
}

static void test_a_confirmation_takes_a_new_login(void)
{
    pbt_allow_all();
    set_up_ssh("bob", "alice");
    pbt_shell(
        "bob",
        "printf 'ControlMaster auto\\nControlPath ~/ssh\\nControlPersist 60\\n' >>.ssh/config");
    g_autoptr(PbtProcess) run =
        pbt_planctl("bob", "run", "--host", "far", "--detach", "--confirm", "60", MOVE_SSHD);
    const char *job = g_strchomp(run->out);

    pbt_assert_status(run, 0);
    pbt_shell("bob", "planctl diff --host far %s | grep -x '+Port 2222'", job);
    pbt_shell("bob",
              "planctl confirm --host far %s 2>&1 | grep refused || test ${PIPESTATUS[1]} = 0",
              job);
    pbt_shell("bob", "planctl confirm --host ssh://far:2222 %s", job);
    pbt_shell("bob", "planctl undo --host far %s | grep 'No undo for its step 2'", job);
    pbt_shell("root", "grep -x '#Port 22' /etc/ssh/sshd_config; systemctl restart ssh");
}

static void test_a_mistake_is_refused_with_its_fix(void)
{
    static const char *const CASES[][3] = {
        {"--after-undo=true", "--root", "--after-undo needs --atomic or --confirm"},
        {"--after-undo=a &", "--atomic", "--after-undo: column 3"},
        {"--keep=/proc/sys", "--root", "path 1 cannot be kept"},
        {"--keep=/", "--root", "path 1 cannot be kept"},
        {"--keep=/home", "--root",
         "no copy of \"/home\" can be kept, since somebody else can change"},
        {"--confirm=0", "--root", "--confirm takes a whole number above 0"},
        {"--confirm=100000", "--root", "from 1 to 86400"},
        {"--atomic", "--sandbox=/srv/test", "no copies in a sandbox"},
    };

    pbt_shell("root", "chmod 755 /home/bob; touch /home/bob/file");
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(PbtProcess) run =
            pbt_planctl("alice", "run", CASES[i][0], CASES[i][1], "--", "id");

        pbt_assert_status(run, 125);
        pbt_assert_contains(run->err, CASES[i][2]);
    }
    pbt_shell("root", "chmod 700 /home/bob");
    pbt_shell("alice", "planctl check --atomic --after-undo 'systemctl reload ssh' -c 'sudo id' | "
                       "grep '! The steps after an undo run without privileges'");
}

static void test_anothers_bytes_do_not_become_roots(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("root", CONF, 04755, "good\n");
    g_autofree char *job =
        pbt_run_to_gate(alice, ATOMIC(SEQ(AS_ROOT(RUN("'chown','alice','" CONF "'")), GATE)));

    pbt_shell("alice", "touch -r " CONF " time; echo evil >" CONF "; touch -r time " CONF);
    pbt_cancel(alice, job);
    g_autoptr(PbtProcess) wait = pbt_planctl("alice", "wait", job);
    pbt_shell("root", "test $(stat -c %%U " CONF ") = alice");
    pbt_assert_contains(wait->err, CONF " was not put back");
}

static void test_a_file_goes_back_only_into_its_own_directory(void)
{
    static const char *const SWAPS[] = {
        "mv data old; mkdir -m 700 data", "rmdir data; mkdir -m 700 data",
        "mv data old; mv open data", "mv data old; mv shut data", ":"};
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    for (gsize i = 0; i < G_N_ELEMENTS(SWAPS); i++) {
        const gboolean is_swapped = i + 1 < G_N_ELEMENTS(SWAPS);

        pbt_shell("root",
                  "rm -f " PBT_SCRATCH "/gate-*; cd /home/alice; rm -rf data old open shut\n"
                  "mkdir -m 700 data shut; mkdir open; echo " SECRET_TEXT " >data/secret");
        g_autofree char *job = pbt_run_to_gate(
            alice,
            ATOMIC(SEQ(AS_ROOT(RUN("'rm','/home/alice/data/secret'")), GATE, RUN("'false'"))));

        PBT_WAIT_UNTIL(!pbt_exists("/home/alice/data/secret"));
        pbt_shell("alice", "%s", SWAPS[i]);
        pbt_open_gate();
        g_autoptr(PbtProcess) wait = pbt_planctl("alice", "wait", job);
        g_assert_cmpint(pbt_exists("/home/alice/data/secret"), ==, !is_swapped);
        pbt_assert_contains(wait->err,
                            is_swapped ? "its directory is not the one" : "as they were");
    }
}

static void test_a_job_keeps_no_more_than_it_can_roll_back(void)
{
    pbt_allow_all();
    pbt_shell("root",
              "cd " PBT_SCRATCH "; mount --mkdir -t tmpfs -o mode=755,nr_inodes=0 many disk\n"
              "for n in {1..11}; do mkdir disk/$n; (cd disk/$n; seq 9990 | xargs touch); done");
    g_autoptr(JsonObject) result =
        run_there("--atomic", "-c",
                  "for n in 1 2 3 4 5 6 7 8 9 10 11; do sudo chmod -R o-r disk/$n; done; false");
    g_autofree char *left = pbt_shell_output(
        "root", "find " PBT_SCRATCH "/disk ! -perm -4 | wc -l; umount " PBT_SCRATCH "/disk");

    pbt_assert_json(result,
                    "{'error':{'code':'copy-failed'},'changes':{'files':[],'rolled_back':true}}");
    pbt_assert_contains(pbt_string(result, "error.message"), "the job has changed too many files");
    g_assert_cmpstr(left, ==, "0");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/atomic/a-broken-nginx-configuration-is-put-back",
            test_a_broken_nginx_configuration_is_put_back);
    pbt_add("/atomic/a-failure-a-cancel-and-a-timeout-roll-back",
            test_a_failure_a_cancel_and_a_timeout_roll_back);
    pbt_add("/atomic/a-plan-that-succeeds-stands", test_a_plan_that_succeeds_stands);
    pbt_add("/atomic/keep-covers-what-any-program-does", test_keep_covers_what_any_program_does);
    pbt_add("/atomic/root-and-own-files-are-kept-too", test_root_and_own_files_are_kept_too);
    pbt_add("/atomic/what-somebody-else-changed-stays", test_what_somebody_else_changed_stays);
    pbt_add("/atomic/after-a-crash-the-result-says-how-to-undo",
            test_after_a_crash_the_result_says_how_to_undo);
    pbt_add("/atomic/only-its-user-confirms-and-only-in-time",
            test_only_its_user_confirms_and_only_in_time);
    pbt_add("/atomic/whatever-ends-the-wait-rolls-back", test_whatever_ends_the_wait_rolls_back);
    pbt_add("/atomic/an-unconfirmed-sshd-port-reverts-by-itself",
            test_an_unconfirmed_sshd_port_reverts_by_itself);
    pbt_add("/atomic/a-confirmation-takes-a-new-login", test_a_confirmation_takes_a_new_login);
    pbt_add("/atomic/a-mistake-is-refused-with-its-fix", test_a_mistake_is_refused_with_its_fix);
    pbt_add("/atomic/anothers-bytes-do-not-become-roots", test_anothers_bytes_do_not_become_roots);
    pbt_add("/atomic/a-file-goes-back-only-into-its-own-directory",
            test_a_file_goes_back_only_into_its_own_directory);
    pbt_add("/atomic/a-job-keeps-no-more-than-it-can-roll-back",
            test_a_job_keeps_no_more_than_it_can_roll_back);
    return g_test_run();
}
