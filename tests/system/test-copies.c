/* Saved copies tell nobody what they could not read, keep to their quota, and survive faults. */
#include "changing.h"
#include "fault.h"

#define STORE "/var/lib/planbroker"
#define LINK "/home/alice/link"

/* All that the user can get from the broker, and from the journal. */
static char *gather(const char *user, const char *job)
{
    return pbt_shell_output(
        user,
        "j=%s; for words in \"diff $j\" \"diff --json $j\" \"show $j\" \"show --json $j\" "
        "\"undo --check $j\" 'history --json'; do planctl $words 2>&1 || :; done",
        job);
}

static void assert_untold(const char *user, const char *job, const char *secret)
{
    g_autofree char *told = gather(user, job);

    pbt_assert_lacks(told, secret);
    pbt_shell(
        "root",
        "! journalctl -o json --all SYSLOG_IDENTIFIER=planbroker PLANBROKER_JOB=%s | grep -F '%s'",
        job, secret);
}

static void test_a_private_content_takes_read_changes(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *job = change("echo new | sudo tee key; sudo chmod 644 key");
    g_autoptr(PbtProcess) unattended = pbt_planctl("alice", "diff", "--private", job);

    assert_untold("alice", job, SECRET_TEXT);
    pbt_assert_status(unattended, 125);
    pbt_assert_contains(unattended->err, "org.planbroker.read-changes");
    g_assert_cmpuint(pbt_count_records(job, "changes-read"), ==, 0);

    g_autoptr(PbtProcess) attended =
        pbt_start_on_terminal("alice", PLANCTL("diff", "--private", job));
    pbt_type_password(attended, "admin");
    pbt_expect(attended, "-" SECRET_TEXT);
    g_assert_cmpuint(pbt_count_records(job, "changes-read"), ==, 1);
    assert_untold("alice", job, SECRET_TEXT);
}

static void test_a_right_guess_looks_like_a_wrong_one(void)
{
    static const char *const GUESSES[] = {"echo " SECRET_TEXT " | sudo tee key",
                                          "echo open barley | sudo tee key"};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(GUESSES); i++) {
        make_files();
        g_autofree char *job = change(GUESSES[i]);
        g_autoptr(PbtProcess) diff = pbt_planctl("alice", "diff", job);
        g_autoptr(JsonObject) result = result_of(job);

        g_assert_cmpstr(diff->out, ==, KEY " (file root:root 0600, private content)\n");
        pbt_assert_json(result, "{'changes':{'files':['" KEY "']}}");
    }
}

static void test_a_private_directory_keeps_its_names(void)
{
    pbt_allow_all();
    pbt_write("root", PBT_SCRATCH "/box/codename", 0644, SECRET_TEXT);
    for (int mode = 700; mode <= 711; mode += 11) {
        pbt_shell("root", "chmod %d " PBT_SCRATCH "/box", mode);
        g_autofree char *job = change("sudo rm -r box");

        assert_untold("alice", job, "codename");
        pbt_shell("root", "planctl diff %s | grep codename", job);
        g_free(undo(job));
    }
}

static void test_the_teams_reviewer_reads_no_private_content(void)
{
    pbt_shell("root", "groupadd -f dba; usermod -aG dba bob\n"
                      "install -m 644 " PBT_SOURCE
                      "/polkit-actions/examples/team.rules /etc/polkit-1/rules.d/60-dba.rules");
    pbt_allow_all();
    make_files();
    pbt_write("alice", "/home/alice/notes", 0644, "a diary\n");
    g_autofree char *job = change("sudo rm app.conf key ~/notes");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(bob);
    g_autoptr(GError) error = NULL;
    const char *text = NULL;

    g_free(pbt_call_fails(bob, job, "Changes", g_variant_new("(b)", FALSE), "NotFound"));
    g_dbus_connection_call(pbt_client_connection(bob), PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME,
                           "OpenSession", NULL, NULL, 0, -1, NULL, NULL, NULL);
    pbt_type_password(agent, "bob");
    g_autoptr(GVariant) reply = NULL;
    PBT_WAIT_UNTIL((reply = pbt_call(bob, job, "Changes", g_variant_new("(b)", FALSE), NULL)));
    g_variant_get(reply, "(&s)", &text);
    pbt_assert_contains(text, "-20\\n");
    pbt_assert_lacks(text, SECRET_TEXT);
    pbt_assert_lacks(text, "a diary");

    g_autoptr(GVariant) preview = pbt_call(
        bob, NULL, "Check",
        g_variant_new("(@s)", g_variant_new_take_string(pbt_json(AS_ROOT(UNDO("%s")), job))),
        &error);
    g_assert_no_error(error);
    g_variant_get(preview, "(&s)", &text);
    pbt_assert_lacks(text, SECRET_TEXT);
    pbt_assert_lacks(text, "a diary");
    pbt_shell("alice", "planctl diff %s | grep -x -e '-a diary'", job);
    pbt_shell("root", "gpasswd -d bob dba; rm -f /etc/polkit-1/rules.d/60-dba.rules");
}

static void test_a_link_planted_after_the_approval_is_not_read(void)
{
    static const char *const PLANTS[] = {"ln -sf " KEY " " LINK, "ln -f /home/secret " LINK};
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    pbt_write("root", "/home/secret", 0600, SECRET_TEXT);
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(PLANTS); i++) {
        const gboolean is_atomic = i % 2;

        pbt_shell("root", "rm -f " LINK);
        pbt_write("alice", LINK, 0644, "harmless\n");
        g_autofree char *job = pbt_submit(alice, is_atomic ? ATOMIC("%s") : "%s",
                                          AS_ROOT(RUN("'touch','-h','" LINK "'")));
        json_object_unref(pbt_wait_for_approval(alice, job, "console"));
        pbt_shell("root", "%s", PLANTS[i / 2]);
        pbt_approve(job);
        pbt_assert_aftermath(
            alice, job,
            is_atomic ? "{'error':{'code':'copy-failed'},'steps':[{'state':'not-started'}]}"
                      : "{'state':'succeeded','changes':{'undo':null}}");
        pbt_shell("root", "! grep -rF '" SECRET_TEXT "' " STORE);
    }
    pbt_shell("root", "rm /home/secret");
}

static void test_a_link_planted_before_the_undo_is_not_followed(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/box/new", 0644, "alice's\n");
    g_autofree char *job = change("sudo rm ~/box/new");

    interrupt_helper("restore", 1, "1",
                     "rmdir /home/alice/box; ln -s " PBT_SCRATCH " /home/alice/box");
    assert_no_undo(job, "a link that somebody else could have planted");
    g_assert_true(release_helper());
    assert_no_undo(job, "a link that somebody else could have planted");
}

static void test_a_directory_that_others_can_change_is_not_kept(void)
{
    pbt_allow_all();
    pbt_write("bob", PBT_SCRATCH "/box/bobs/file", 0644, SECRET_TEXT);
    pbt_shell("root", "cd " PBT_SCRATCH "; chown root: box; chown bob box/bobs; chmod 700 box");
    g_autoptr(JsonObject) atomic = run_there("--atomic", "-c", "sudo rm -r box");
    pbt_assert_json(atomic, "{'error':{'code':'copy-failed'}}");

    g_autofree char *job = change("sudo rm -r box");
    assert_no_undo(job, "somebody else can change that directory");
    pbt_shell("alice", "planctl history --path " PBT_SCRATCH "/box/bobs | grep %s", job);
}

static void test_what_is_too_large_is_said_first(void)
{
    pbt_allow_all();
    pbt_configure("MaxCopyBytes=1M");
    pbt_shell(
        "root",
        "cd " PBT_SCRATCH "; mkdir many hidden; truncate -s 2M big hidden/big; chmod 700 hidden; "
        "truncate -s 600K one; head -c 600K /dev/urandom >two; cd many; seq 10001 | xargs touch");
    g_autoptr(PbtProcess) check =
        pbt_planctl("alice", "check", "--cwd", PBT_SCRATCH, "-c",
                    "sudo rm -r big many; sudo rm one; sudo rm two; sudo chmod 600 big");
    g_autoptr(PbtProcess) atomic =
        pbt_planctl("alice", "run", "--atomic", "--root", "--", "rm", (PBT_SCRATCH "/big"));
    g_autoptr(JsonObject) unseen = run_there("--atomic", "-c", "sudo rm hidden/big");

    pbt_assert_contains(check->out,
                        "! No undo for " PBT_SCRATCH "/big: it is too large to keep.\n"
                        "! No undo for " PBT_SCRATCH "/many: it holds too many files to keep.\n"
                        "! No undo for " PBT_SCRATCH "/two: it is too large to keep.\n\n");
    pbt_assert_status(atomic, 125);
    pbt_assert_contains(atomic->err, "too large to keep; change it in a plan that is not atomic");
    pbt_assert_json(unseen, "{'error':{'code':'copy-failed'}}");

    /* To take away the new name would destroy the file. */
    g_autofree char *moved = change("sudo mv big moved");
    assert_no_undo(moved, "not all that its step changed could be kept");

    g_autofree char *before = fingerprint(PBT_SCRATCH "/hidden");
    g_autofree char *marked = change("sudo chmod 600 hidden/big");
    g_free(undo(marked));
    g_autofree char *after = fingerprint(PBT_SCRATCH "/hidden");
    g_assert_cmpstr(after, ==, before);
    pbt_shell("root", "test $(cat " STORE "/jobs/*.copies | wc -c) -lt 10000");
}

static void test_they_go_with_the_quota_and_with_their_job(void)
{
    pbt_allow_all();
    pbt_configure("MaxKeptBytesPerUser=100K");
    pbt_shell("root", "head -c 150K /dev/urandom >" KEY);
    g_autofree char *large = change("sudo rm key");
    g_free(change("sudo true"));
    assert_no_undo(large, "are not kept");
    pbt_shell("alice", "planctl history --path " KEY " | grep %s", large);

    pbt_configure("KeepSeconds=2");
    g_free(change("sudo touch key"));
    pbt_shell("root", "ls " STORE "/jobs/*.copies");
    pbt_shell("root",
              "while planctl jobs -q | grep .; do sleep 0.1; done; ! ls " STORE "/jobs/*.copies");
}

static void test_a_full_store_stops_only_a_plan_that_relies_on_it(void)
{
    pbt_allow_all();
    make_files();
    pbt_shell("root", "mount --mkdir -t tmpfs -o size=4M,mode=0700,uid=planbroker small " STORE);
    for (int kilobytes = 3900; kilobytes <= 5000; kilobytes += 1100) {
        pbt_shell("root", "head -c %dK /dev/zero >" STORE "/filler || :", kilobytes);
        make_files();
        g_autoptr(JsonObject) atomic = run_there("--atomic", "-c", "sudo rm key");
        pbt_assert_json(atomic, "{'error':{'code':'copy-failed'}}");
        pbt_assert_contains(pbt_string(atomic, "error.message"), "the job store has no room");
        pbt_assert_file(KEY, SECRET_TEXT "\n");

        g_autoptr(JsonObject) plain = run_there("-c", "sudo rm key");
        pbt_assert_json(plain, "{'state':'succeeded','changes':{'files':['" KEY "'],'undo':null}}");
    }
    pbt_daemon_stop();
    pbt_shell("root", "umount --lazy " STORE "; rm -rf /run/planbroker/jobs");
}

static void test_a_store_that_fills_up_still_rolls_back(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    pbt_shell("root", "mount --mkdir -t tmpfs -o size=4M,mode=0700,uid=planbroker small " STORE);
    g_autoptr(JsonObject) result =
        run_there("--atomic", "--allow-opaque", "-c",
                  ("seq 5000 | sudo tee key && sudo perl -e 'open F, q(>" STORE
                   "/filler); print F 1 x 5e6; exit 1'"));

    pbt_assert_json(result, "{'state':'failed','changes':{'files':[],'rolled_back':true}}");
    assert_fingerprint(before);
    pbt_daemon_stop();
    pbt_shell("root", "umount --lazy " STORE "; rm -rf /run/planbroker/jobs");
}

static void test_a_full_disk_leaves_each_file_whole(void)
{
    pbt_allow_all();
    pbt_shell("root",
              "cd " PBT_SCRATCH "; mount --mkdir -t tmpfs -o size=256K,mode=755 small disk; "
              "seq 20000 >disk/list; seq 9000 >disk/old");
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change("echo short | sudo tee disk/list; sudo mv disk/old disk/new");

    pbt_shell("root", "! cat /dev/zero >" PBT_SCRATCH "/disk/filler");
    assert_no_undo(job, "No space left on device; once that is mended, undo job");
    pbt_shell("root", "rm " PBT_SCRATCH "/disk/filler");
    g_free(undo(job));
    assert_fingerprint(before);
    pbt_shell("root", "umount " PBT_SCRATCH "/disk");
}

static void test_a_damaged_copy_is_not_put_back(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *job = change("sudo rm app.conf key");

    pbt_shell("root", "sed -i s/sesame/barley/ " STORE "/jobs/%s.copies", job);
    assert_no_undo(job, "its copy is damaged");
}

static void test_an_undo_that_was_killed_goes_on(void)
{
    pbt_allow_all();
    make_tree();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change("echo new | sudo tee app.conf; sudo mv tree moved");

    interrupt_helper("restore", 1, "fsync", "kill -KILL $1");
    g_autoptr(PbtProcess) killed = pbt_planctl("alice", "undo", job);
    g_assert_true(release_helper());
    pbt_assert_status(killed, 1);
    pbt_assert_file(CONF, "new\n");
    g_free(undo(job));
    assert_fingerprint(before);
}

static void test_a_cancel_does_not_wait_for_a_copy(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    interrupt_helper("look", 1, "1", PBT_BIN "/gate");
    g_autofree char *job = pbt_run_to_gate(alice, AS_ROOT(RUN("'rm','" KEY "'")));
    pbt_cancel(alice, job);
    pbt_assert_aftermath(alice, job,
                         "{'state':'cancelled','changes':null,'steps':[{'state':'not-started'}]}");
    g_assert_true(release_helper());
    g_assert_true(pbt_exists(KEY));
}

static void test_no_private_content_leaves_without_the_journal(void)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(GError) error = NULL;

    pbt_allow_all();
    make_files();
    g_autofree char *job = change("sudo rm key");

    pbt_shell("root", "planctl diff %s | grep '" SECRET_TEXT "'", job);
    pbt_shell("root", "systemctl stop systemd-journald{,-dev-log,-audit}.socket systemd-journald");
    g_autoptr(GVariant) reply = pbt_call(root, job, "Changes", g_variant_new("(b)", FALSE), &error);
    pbt_shell("root", "systemctl start systemd-journald{,-dev-log}.socket systemd-journald");
    g_assert_null(reply);
    pbt_assert_contains(error->message, "journal");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/copies/a-private-content-takes-read-changes",
            test_a_private_content_takes_read_changes);
    pbt_add("/copies/a-right-guess-looks-like-a-wrong-one",
            test_a_right_guess_looks_like_a_wrong_one);
    pbt_add("/copies/a-private-directory-keeps-its-names",
            test_a_private_directory_keeps_its_names);
    pbt_add("/copies/the-teams-reviewer-reads-no-private-content",
            test_the_teams_reviewer_reads_no_private_content);
    pbt_add("/copies/a-link-planted-after-the-approval-is-not-read",
            test_a_link_planted_after_the_approval_is_not_read);
    pbt_add("/copies/a-link-planted-before-the-undo-is-not-followed",
            test_a_link_planted_before_the_undo_is_not_followed);
    pbt_add("/copies/a-directory-that-others-can-change-is-not-kept",
            test_a_directory_that_others_can_change_is_not_kept);
    pbt_add("/copies/what-is-too-large-is-said-first", test_what_is_too_large_is_said_first);
    pbt_add("/copies/they-go-with-the-quota-and-with-their-job",
            test_they_go_with_the_quota_and_with_their_job);
    pbt_add("/copies/a-full-store-stops-only-a-plan-that-relies-on-it",
            test_a_full_store_stops_only_a_plan_that_relies_on_it);
    pbt_add("/copies/a-store-that-fills-up-still-rolls-back",
            test_a_store_that_fills_up_still_rolls_back);
    pbt_add("/copies/a-full-disk-leaves-each-file-whole", test_a_full_disk_leaves_each_file_whole);
    pbt_add("/copies/a-damaged-copy-is-not-put-back", test_a_damaged_copy_is_not_put_back);
    pbt_add("/copies/an-undo-that-was-killed-goes-on", test_an_undo_that_was_killed_goes_on);
    pbt_add("/copies/a-cancel-does-not-wait-for-a-copy", test_a_cancel_does_not_wait_for_a_copy);
    pbt_add("/copies/no-private-content-leaves-without-the-journal",
            test_no_private_content_leaves_without_the_journal);
    return g_test_run();
}
