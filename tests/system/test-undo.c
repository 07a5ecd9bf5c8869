/* planctl diff and planctl undo. */
#include "changing.h"

#define THROUGH_A_LINK "it may also have changed what a link leads to"

static void assert_taken_back(const char *job, const char *before)
{
    g_autofree char *after = fingerprint(PBT_SCRATCH);

    g_assert_cmpstr(before, !=, after);
    g_autofree char *first = undo(job);
    assert_fingerprint(before);
    g_autofree char *second = undo(first);
    assert_fingerprint(after);
    g_free(undo(second));
    assert_fingerprint(before);
}

static void assert_round_trip(const char *script)
{
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change(script);

    g_test_message("%s", script);
    assert_taken_back(job, before);
}

static gboolean warns_of_cp(const char *job)
{
    g_autoptr(PbtProcess) diff = pbt_planctl("alice", "diff", "--json", job);

    pbt_assert_status(diff, 0);
    return strstr(diff->out, THROUGH_A_LINK) != NULL;
}

static void test_what_the_catalogue_knows_is_taken_back(void)
{
    static const char *const SCRIPTS[] = {
        "set -e; echo new | sudo tee app.conf key fresh; sudo sed -i.old s/new/newer/ app.conf",
        "set -e; sudo sh -c 'echo more >>key; date >stamp'; sudo truncate -s 3 app.conf",
        "sudo rm -r tree",
        "sudo mv tree moved && sudo mv app.conf key moved/sub",
        "sudo cp -a tree copy && sudo cp -r tree/sub/. tree/empty && sudo cp key app.conf",
        "sudo ln -s key link && sudo ln -sfn sub tree/soft",
        "sudo install -D -m 700 -o bob key new/deep/key && sudo install -d -m 711 tree/empty more",
        "sudo chmod -R go-rwx tree && sudo chown -h bob:bob tree/sub/program tree/broken key",
        "sudo setfacl -m u:alice:r key && sudo setfattr -x trusted.note tree/sub/binary",
        "sudo mkdir -p a/b/c && sudo touch a/b/c/d app.conf && sudo rmdir tree/empty",
        ("sudo rm -r tree/sub app.conf && sudo mkdir app.conf && sudo cp key app.conf && "
         "sudo cp key tree/sub"),
        "sudo chmod 600 app.conf && sudo dd if=key of=app.conf && sudo chmod 640 app.conf",
        "sudo ln -s loop loop; sudo ln -s key/a past; sudo touch loop loop/a past key; true",
        "sudo touch tree/a tree/hard",
        "sudo touch tree/a tree/hard && sudo rm tree/hard",
        "sudo touch tree/a tree/hard && sudo rm tree/a",
        "sudo install -D -t new/deep key && sudo install -Dt fresh app.conf key",
        "sudo ln -s tree/sub link && sudo rm -rf link/; true",
        "sudo mv tree/sub moved && sudo ln -s ../moved tree/sub",
        "sudo ln -s tree/empty link; sudo ln -s tree/sub/. link; sudo ln -s . here",
        "sudo ln -s new link && sudo mkdir -p new link/deep",
        "sudo ln -s tree/sub one && sudo ln -s tree/empty two && sudo cp -a one two",
        "for name in $(ls -d tree/sub/b* key); do sudo rm $name; done",
    };

    pbt_allow_all();
    make_tree();
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++)
        assert_round_trip(SCRIPTS[i]);
}

static void test_file_operations_are_taken_back(void)
{
    pbt_allow_all();
    make_tree();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autoptr(JsonObject) result = pbt_execute(
        "alice", AS_ROOT(SEQ(REPLACE(CONF, "new"),
                             "{'op':'edit-file','path':'" KEY "','old':'open','new':'shut'}",
                             "{'op':'workspace','root':'" PBT_SCRATCH "','action':'move',"
                             "'items':['tree/sub/binary'],'to':'tree/empty'}",
                             "{'op':'workspace','root':'" PBT_SCRATCH "/tree','action':'delete',"
                             "'items':['sub']}")));

    pbt_assert_json(result, "{'state':'succeeded'}");
    g_free(undo(pbt_string(result, "job")));
    assert_fingerprint(before);
}

static void test_a_write_through_a_link_of_roots_keeps_the_real_file(void)
{
    pbt_allow_all();
    make_files();
    pbt_shell("root", "cd " PBT_SCRATCH "; ln -s app.conf link; ln -s . here");
    assert_round_trip("echo new | sudo tee here/link");
    pbt_shell("alice",
              "planctl history --path " PBT_SCRATCH "/link | grep -c " CONF " | grep -x 4");
}

static void test_each_account_puts_back_its_own(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change("sudo install -d -o postgres data && sudo rm app.conf && "
                                  "sudo -u postgres touch data/table");

    pbt_shell("alice",
              "planctl undo --check %s | grep -A2 '1. .as postgres. {undo}' | grep '2. .ROOT'",
              job);
    /* The first step must not run where the second cannot. */
    pbt_write("root", CONF, 0600, "again\n");
    assert_no_undo(job, "app.conf has changed since");
    pbt_shell("root", "rm " CONF);
    g_free(undo(job));
    assert_fingerprint(before);
}

static void test_it_refuses_what_has_changed_since(void)
{
    static const char *const LATER[] = {
        "echo more >>app.conf",
        "echo more >>key",
        "chmod 640 key",
        "chown bob app.conf",
        "rm key",
        "touch made/more",
        "touch tree/fifo",
        "ln -sf app.conf key",
        "setfacl -m u:bob:r key",
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(LATER); i++) {
        pbt_shell("root", "rm -rf " PBT_SCRATCH "/*");
        make_tree();
        g_autofree char *job =
            change("echo new | sudo tee app.conf key; sudo mkdir made; sudo rm tree/fifo");

        pbt_shell("root", "cd " PBT_SCRATCH "; %s", LATER[i]);
        assert_no_undo(job, "has changed since job");
    }
}

static void test_it_is_shown_and_approved_like_any_plan(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *job = change("sudo sed -i s/^7/seven/ app.conf; sudo chmod 755 app.conf; "
                                  "sudo systemctl is-system-running; sudo kill -0 1; "
                                  "false && sudo reboot; echo >~/own");
    pbt_rule(
        "return id == 'restore-file' ? ASK : /^run-/.test(id) ? YES : polkit.Result.NOT_HANDLED;");
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("undo", job));
    g_autofree char *undoing = expect_pending(run);
    g_autoptr(PbtProcess) shown = pbt_planctl("root", "show", undoing);

    pbt_assert_contains(shown->out, CONF " (file root:root 0755 becomes file root:root 0644)\n");
    pbt_assert_contains(shown->out, "- seven\n       + 7\n");
    pbt_assert_contains(shown->out, "! No undo for its step 4: [ROOT] /usr/bin/kill -0 1\n");
    pbt_assert_contains(shown->out, "its output to \"/home/alice/own\"\n");
    pbt_assert_lacks(shown->out, "reboot");
    pbt_assert_lacks(shown->out, "is-system-running");
    /* It looks again after the answer. */
    pbt_shell("root", "echo more >>" CONF);
    pbt_approve(undoing);
    pbt_finish(run);
    pbt_assert_status(run, 1);
    pbt_assert_contains(run->err, "nothing was undone, because " CONF " has changed since");
}

static void test_each_path_is_checked_under_restore_file(void)
{
    pbt_rule("return id == 'restore-file' ? (action.lookup('path') == '" CONF "' && "
             "action.lookup('user') == 'root' && action.lookup('beneath') == 'false' ? YES : NO) : "
             "YES;");
    make_files();
    g_autofree char *both = change("sudo touch app.conf key");
    g_autofree char *one = change("sudo rm app.conf");

    g_free(undo(one));
    assert_no_undo(both, "policy denies keeping or restoring " KEY " as root");
    assert_decision("alice", ATOMIC(AS_ROOT(RUN("'rm','" CONF "'"))), "allow");
    assert_decision("alice", ATOMIC(AS_ROOT(RUN("'rm','" KEY "'"))), "deny");
    assert_decision("alice", ATOMIC(AS_ROOT(TO_FILE(KEY, RUN("'true'")))), "deny");
    assert_decision("alice", KEEP("'paths':['" KEY "']", AS_ROOT(RUN("'true'"))), "deny");

    g_autoptr(JsonObject) late = run_there("--atomic", "-c", "sudo rm $(ls -d k*)");
    pbt_assert_json(late, "{'error':{'code':'later-refused'}}");
    g_assert_true(pbt_exists(KEY));
}

/* A rule for commands was written before a plan could have root read a path of its choice. */
static void test_keeping_for_root_takes_an_administrator(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);

    make_files();
    pbt_rule("return id == 'run-as-root' ? YES : polkit.Result.NOT_HANDLED;");
    g_autofree char *job = pbt_submit(alice, KEEP("'paths':['" KEY "']", AS_ROOT(RUN("'true'"))));
    pbt_expect(agent, "(keeps) [ROOT] " KEY);
    pbt_expect(agent, "Authenticating as: admin");
    pbt_cancel(alice, job);
}

static void test_a_grant_covers_it(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_free(give_grant(alice, " "));
    assert_round_trip("sudo rm key");
}

static void test_only_its_user_or_a_reviewer_may_ask(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *job = change("sudo rm app.conf");
    g_autofree char *stranger = pbt_refused("bob", "InvalidRequest", AS_ROOT(UNDO("%s")), job);
    g_autofree char *unknown = pbt_refused("bob", "InvalidRequest", AS_ROOT(UNDO("abcdefgh")));
    g_autofree char *unprivileged = pbt_refused("alice", "InvalidRequest", UNDO("%s"), job);

    g_assert_cmpstr(stranger, ==, unknown);
    pbt_assert_contains(unprivileged, "has no file for alice to put back");
    g_free(pbt_refused("alice", "InvalidRequest", UNDO("../x")));

    g_autoptr(PbtProcess) admin = pbt_start_on_terminal("admin", PLANCTL("undo", job));
    pbt_type_password(admin, "admin");
    g_assert_cmpint(pbt_finish(admin), ==, 0);
    g_assert_true(pbt_exists(CONF));
}

static void test_it_says_why_there_is_nothing_to_undo(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_autofree char *running = pbt_run_to_gate(alice, SEQ(AS_ROOT(RUN("'rm','" KEY "'")), GATE));
    g_autofree char *idle = change("sudo mkdir -p .; sudo id");

    assert_no_undo(running, "is still running");
    assert_no_undo(idle, "changed no file that the broker kept");
    assert_no_undo("abcdefgh", "there is no job");
}

static void test_the_diff_has_modes_and_owners_and_suits_patch(void)
{
    pbt_allow_all();
    make_files();
    g_autofree char *job =
        change("printf '\\tnew\\n' | sudo tee -a app.conf; sudo chown bob:bob app.conf; "
               "sudo ln -s key link; sudo cp /bin/sed program");
    g_autoptr(PbtProcess) plain = pbt_planctl("alice", "diff", job);
    g_autoptr(PbtProcess) json = pbt_planctl("alice", "diff", "--json", job);
    g_autoptr(JsonObject) changes = pbt_parse(json->out);

    g_assert_cmpstr(plain->out, ==,
                    CONF " (file root:root 0644 became file bob:bob 0644)\n"
                         "--- " CONF "\n+++ " CONF
                         "\n@@ -18,3 +18,4 @@\n 18\n 19\n 20\n+\tnew\n" PBT_SCRATCH
                         "/link (created: link root:root -> key)\n" PBT_SCRATCH
                         "/program (created: file root:root 0755, binary content)\n");
    pbt_assert_json(changes,
                    "{'files':[{'change':'changed','before':{'owner':'root','mode':'0644'},"
                    "'after':{'owner':'bob'}},{'change':'created','before':null,"
                    "'after':{'type':'link','target':'key'}},{'diff':null}],'caveats':[]}");
    pbt_shell("root", "planctl diff %s | patch -R " CONF "; seq 20 | cmp - " CONF, job);
}

static void test_it_names_a_file_that_it_cannot_make_whole(void)
{
    pbt_allow_all();
    make_tree();
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *named = change("sudo ln key hard");
    g_autofree char *unnamed = undo(named);

    assert_fingerprint(before);
    pbt_shell("alice", "planctl undo --check %s | grep 'No undo for the other hard links of'",
              unnamed);
    pbt_shell("alice", "planctl run --atomic --root -- sed -i 1d " PBT_SCRATCH
                       "/tree/hard /absent 2>&1 | grep 'without its other hard links' || test "
                       "${PIPESTATUS[1]} = 0");
    pbt_shell("root", "cd " PBT_SCRATCH "/tree; cmp a hard; ln -f a hard");

    g_autofree char *linked = change("echo new | sudo tee tree/a");
    g_autofree char *mixed = change("sudo sed -i 1d app.conf; sudo perl -pi -e s/9/x/ app.conf; "
                                    "sudo sed -i 1d app.conf key");
    g_autoptr(PbtProcess) first = pbt_planctl("alice", "undo", linked);
    g_autoptr(PbtProcess) second = pbt_planctl("alice", "undo", mixed);

    pbt_assert_contains(first->out, "No undo for the other hard links of " PBT_SCRATCH "/tree/a");
    pbt_assert_file(PBT_SCRATCH "/tree/a", "one\n");
    pbt_assert_contains(second->out, "No undo for " CONF ": something else changed it too");
    pbt_assert_file(KEY, SECRET_TEXT "\n");
    pbt_shell("root", "grep -x x " CONF);
}

/* The Rust cp makes the key readable by everyone. */
static void test_it_names_a_cp_that_changes_a_mode_through_a_link(void)
{
    static const char *const SCRIPTS[] = {
        "sudo cp -a link app.conf",
        "sudo cp -P link fresh",
        "sudo cp -r link fresh; sudo rm fresh",
        "for name in $(echo fresh); do sudo cp -d link $name; done",
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        pbt_shell("root", "cd " PBT_SCRATCH "; rm -f app.conf key fresh; ln -sf key link");
        make_files();
        g_autofree char *script = g_strconcat("sudo touch app.conf; ", SCRIPTS[i], NULL);
        g_autofree char *before = fingerprint(PBT_SCRATCH);
        g_autofree char *job = change(script);
        g_autoptr(PbtProcess) run = pbt_planctl("alice", "undo", job);

        pbt_assert_status(run, 0);
        if (pbt_has_sudo_rs()) {
            pbt_assert_contains(run->out, THROUGH_A_LINK);
            pbt_shell("root", "chmod 600 " KEY);
        } else {
            pbt_assert_lacks(run->out, "No undo");
        }
        assert_fingerprint(before);
    }

    g_autofree char *plain = change("sudo cp -a key one; sudo cp link two; sudo ln -s key three");
    g_autoptr(PbtProcess) atomic = pbt_planctl("alice", "run", "--atomic", "--json", "--cwd",
                                               PBT_SCRATCH, "-c", "sudo cp -a link four && false");

    g_assert_false(warns_of_cp(plain));
    pbt_assert_contains(atomic->out, "rolled_back");
    g_assert_cmpint(strstr(atomic->out, THROUGH_A_LINK) != NULL, ==, pbt_has_sudo_rs());
}

static void test_it_names_a_cp_that_writes_through_a_link(void)
{
    pbt_allow_all();
    make_tree();
    g_autofree char *inside = change("sudo cp -r tree/sub/. tree");

    pbt_shell("root", "ln -s ../../key " PBT_SCRATCH "/tree/empty/binary");
    g_autofree char *outside = change("sudo cp -r tree/sub/. tree/empty");

    pbt_shell("root", "cmp " KEY " " PBT_SCRATCH "/tree/sub/binary");
    g_assert_false(warns_of_cp(inside));
    g_assert_true(warns_of_cp(outside));
}

static void make_tree_with_links(void)
{
    make_tree();
    pbt_shell("root",
              "cd " PBT_SCRATCH "; ln -s $PWD/key to-key; ln -s tree/sub to-sub; ln -s new to-new");
}

static void test_any_script_of_file_commands_is_taken_back(void)
{
    static const char *const COMMANDS[] = {
        "cp %s %s",
        "cp -a %s %s",
        "cp -r %s %s",
        "cp -pf %s %s",
        "cp -rT %s %s",
        "cp -t %s %s",
        "mv %s %s",
        "mv -T %s %s",
        "rm -rf %s %s",
        "rm -d %s %s",
        "rmdir %s %s",
        "mkdir -p %s %s",
        "mkdir -m 700 %s %s",
        "ln -sf %s %s",
        "ln -sfn %s %s",
        "ln -sfT %s %s",
        "touch %s %s",
        "touch -h %s %s",
        "chmod -R o-r %s %s",
        "chgrp -R admin %s %s",
        "chgrp -h admin %s %s",
        "setfacl -Rm u:bob:r %s %s",
        "install -D %s %s",
        "install -m 640 %s %s",
        "install -d -m 711 %s %s",
        "install -Dt %s %s",
        "sed -i 1d %s %s",
        "sed -i.old 1d %s %s",
        "truncate -s 1 %s %s",
        "dd if=%s of=%s",
        "sort -o %s %s",
    };
    static const char *const NAMES[] = {"app.conf",
                                        "key",
                                        "tree/sub",
                                        "tree/empty",
                                        "new",
                                        "new/deep",
                                        "tree/sub/binary",
                                        "tree/empty/new",
                                        "to-key",
                                        "to-sub",
                                        "to-new",
                                        "to-sub/binary",
                                        "to-sub/",
                                        "to-sub/.",
                                        "new/",
                                        "tree/empty/."};

    pbt_allow_all();
    make_tree_with_links();
    for (int round = 0, doubted = 0; round - doubted < 12; round++) {
        g_autoptr(GString) script = g_string_new("sudo touch stamp");

        for (int step = 0; step < 6; step++) {
            g_autoptr(GString) command =
                g_string_new(COMMANDS[g_test_rand_int_range(0, G_N_ELEMENTS(COMMANDS))]);

            for (int name = 0; name < 2; name++)
                g_string_replace(command, "%s",
                                 NAMES[g_test_rand_int_range(0, G_N_ELEMENTS(NAMES))], 1);
            g_string_append_printf(script, "; sudo %s", command->str);
        }
        g_test_message("%s", g_string_append(script, "; true")->str);

        g_autofree char *before = fingerprint(PBT_SCRATCH);
        g_autofree char *job = change(script->str);
        /* A job that says it cannot be taken back does not count. */
        if (warns_of_cp(job)) {
            g_assert_cmpint(++doubted, <, 12);
            pbt_shell("root", "rm -r " PBT_SCRATCH "/*");
            make_tree_with_links();
        } else {
            assert_taken_back(job, before);
        }
    }
}

/* Whoever could write it may still have it open. */
static void test_a_file_that_another_could_write_comes_back_as_a_new_one(void)
{
    static const struct {
        const char *mode;
        const char *script;
        gboolean is_new;
    } CASES[] = {
        {"4755", "sudo chown alice app.conf", TRUE},
        {"644", "sudo chown alice app.conf; sudo chown root app.conf; sudo chmod 600 app.conf",
         TRUE},
        {"4755", "sudo mv app.conf b; sudo chown alice b; sudo chown root b; sudo mv b app.conf",
         TRUE},
        {"644", "sudo chmod 666 app.conf", TRUE},
        {"644", "sudo chmod o-r,g=u app.conf", TRUE},
        {"664", "sudo chgrp alice app.conf", TRUE},
        {"664", "sudo setfacl -m u:alice:rw app.conf", TRUE},
        {"644", "sudo chgrp alice app.conf", FALSE},
        {"4755", "sudo chmod 700 app.conf", FALSE},
        {"664", "sudo chmod o-r,u+x app.conf", FALSE},
        {"666", "sudo chmod go-w app.conf", FALSE},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        pbt_shell("root", "rm -f " CONF "; seq 3 >" CONF "; chmod %s " CONF, CASES[i].mode);
        g_autofree char *before = fingerprint(PBT_SCRATCH);
        g_autofree char *job = change(CASES[i].script);
        g_autofree char *after = fingerprint(PBT_SCRATCH);
        g_autofree char *left = pbt_shell_output("root", "stat -c %%i " CONF);
        g_autofree char *undone = undo(job);
        g_autofree char *now = pbt_shell_output("root", "stat -c %%i " CONF);

        g_test_message("%s", CASES[i].script);
        g_assert_cmpint(!g_str_equal(left, now), ==, CASES[i].is_new);
        assert_fingerprint(before);
        g_free(undo(undone));
        assert_fingerprint(after);
    }
    make_tree();
    assert_round_trip("sudo chown -R root:admin tree && sudo chmod -R u+w,o-r tree");
    assert_round_trip("sudo chown alice tree/a tree/hard");
}

static void test_without_a_copy_such_a_file_stays(void)
{
    pbt_allow_all();
    pbt_configure("MaxCopyBytes=1M");
    pbt_shell("root", "truncate -s 2M " CONF);
    g_autofree char *job = change("sudo chown alice app.conf");

    assert_no_undo(job, "somebody else could write to it, and no copy");
}

static void test_what_a_mount_kept_harmless_does_not_come_back_live(void)
{
    static const char *const CASES[][2] = {{"nosuid", "install -m 4755 /bin/true disk/file"},
                                           {"nodev", "mkfifo disk/file"}};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        pbt_shell("root", "cd " PBT_SCRATCH "; mount --mkdir -t tmpfs -o %s,mode=755 hers disk; %s",
                  CASES[i][0], CASES[i][1]);
        g_autofree char *job = change("sudo rm disk/file");

        pbt_shell("root", "umount " PBT_SCRATCH
                          "/disk; mount -t tmpfs -o mode=755 live " PBT_SCRATCH "/disk");
        assert_no_undo(job, "its directory is not the one");

        /* As after a reboot, it is another device and another inode. */
        pbt_shell("root",
                  "umount " PBT_SCRATCH "/disk; mount -t tmpfs -o %s,mode=755 new " PBT_SCRATCH
                  "/disk",
                  CASES[i][0]);
        g_free(undo(job));
        pbt_shell("root", "test -e " PBT_SCRATCH "/disk/file; umount " PBT_SCRATCH "/disk");
    }
}

static void test_a_directory_in_a_home_comes_back_with_its_files(void)
{
    pbt_allow_all();
    pbt_write("root", PBT_SCRATCH "/home/box/file", 0644, "old\n");
    pbt_shell("root", "chown alice " PBT_SCRATCH "/home");
    assert_round_trip("sudo chmod 700 home/box && sudo rm home/box/file");

    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autofree char *job = change("sudo rm home/box/file && sudo rmdir home/box");
    g_free(undo(job));
    assert_fingerprint(before);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/undo/what-the-catalogue-knows-is-taken-back",
            test_what_the_catalogue_knows_is_taken_back);
    pbt_add_for_each_escalator("/undo/file-operations-are-taken-back",
                               test_file_operations_are_taken_back);
    pbt_add("/undo/a-write-through-a-link-of-roots-keeps-the-real-file",
            test_a_write_through_a_link_of_roots_keeps_the_real_file);
    pbt_add("/undo/each-account-puts-back-its-own", test_each_account_puts_back_its_own);
    pbt_add("/undo/it-refuses-what-has-changed-since", test_it_refuses_what_has_changed_since);
    pbt_add("/undo/it-is-shown-and-approved-like-any-plan",
            test_it_is_shown_and_approved_like_any_plan);
    pbt_add("/undo/each-path-is-checked-under-restore-file",
            test_each_path_is_checked_under_restore_file);
    pbt_add("/undo/keeping-for-root-takes-an-administrator",
            test_keeping_for_root_takes_an_administrator);
    pbt_add("/undo/a-grant-covers-it", test_a_grant_covers_it);
    pbt_add("/undo/only-its-user-or-a-reviewer-may-ask", test_only_its_user_or_a_reviewer_may_ask);
    pbt_add("/undo/it-says-why-there-is-nothing-to-undo",
            test_it_says_why_there_is_nothing_to_undo);
    pbt_add("/undo/the-diff-has-modes-and-owners-and-suits-patch",
            test_the_diff_has_modes_and_owners_and_suits_patch);
    pbt_add("/undo/it-names-a-file-that-it-cannot-make-whole",
            test_it_names_a_file_that_it_cannot_make_whole);
    pbt_add("/undo/it-names-a-cp-that-changes-a-mode-through-a-link",
            test_it_names_a_cp_that_changes_a_mode_through_a_link);
    pbt_add("/undo/it-names-a-cp-that-writes-through-a-link",
            test_it_names_a_cp_that_writes_through_a_link);
    pbt_add("/undo/any-script-of-file-commands-is-taken-back",
            test_any_script_of_file_commands_is_taken_back);
    pbt_add("/undo/a-file-that-another-could-write-comes-back-as-a-new-one",
            test_a_file_that_another_could_write_comes_back_as_a_new_one);
    pbt_add("/undo/without-a-copy-such-a-file-stays", test_without_a_copy_such_a_file_stays);
    pbt_add("/undo/what-a-mount-kept-harmless-does-not-come-back-live",
            test_what_a_mount_kept_harmless_does_not_come_back_live);
    pbt_add("/undo/a-directory-in-a-home-comes-back-with-its-files",
            test_a_directory_in_a_home_comes_back_with_its_files);
    return g_test_run();
}
