/* A step's working directory is the one that sudo or a shell would give it, and never another. */
#include "harness.h"

#include <glib/gstdio.h>

#define PWD RUN("'pwd'")
#define APP "/home/alice/app"
#define MOVE_APP SH("mv " APP " /home/alice/old && mkdir -p " APP "/sub")
#define SECOND_NOT_STARTED "{'exit_code':126,'steps':[{},{'state':'not-started'}]}"

static void test_another_user_starts_where_the_requester_is(void)
{
    pbt_allow_all();
    pbt_shell("root", "install -d -m 777 /tmp/cache");
    pbt_shell("alice", "umask 000; mkdir -p site/tmp/cache; cd site\n"
                       "printf '#!/bin/sh\\necho tool\\n' >tool; chmod +x tool\n"
                       "planctl sudo -u service rm -r tmp/cache\n"
                       "[ $(planctl sudo -u service ./tool) = tool ]\n"
                       "planctl sudo -u service sh -c 'id -un >made'\n"
                       "cd; [ $(planctl run -u postgres -- pwd) = /home/alice ]");
    g_assert_false(pbt_exists("/home/alice/site/tmp/cache"));
    pbt_assert_file("/home/alice/site/made", "service\n");
    pbt_shell("root", "rmdir /tmp/cache");
}

static void test_a_directory_is_held_through_a_rename(void)
{
    pbt_allow_all();
    pbt_write("alice", APP "/sub/tool", 0755, "#!/bin/sh\necho tool\n");
    pbt_assert_outcome("alice",
                       CHDIR(APP, SEQ(MOVE_APP "," TO_FILE("made", PWD) "," RUN(
                                      "'sub/tool'") "," CHDIR("sub", TO_FILE("../up", PWD)))),
                       "{'state':'succeeded','stdout':'tool\\n'}");
    pbt_assert_file("/home/alice/old/made", "/home/alice/old\n");
    pbt_assert_file("/home/alice/old/up", "/home/alice/old/sub\n");
}

static void test_a_directory_is_held_from_where_it_is_reached(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir app v1 v2; ln -s v1 cur");
    pbt_assert_outcome("alice", CHDIR(APP, SEQ(CHDIR("/", MOVE_APP) "," PWD)),
                       "{'stdout':'/home/alice/old\\n'}");
    pbt_assert_outcome(
        "alice", CHDIR("/home/alice/cur", SEQ(RUN("'ln','-sfn','v2','/home/alice/cur'") "," PWD)),
        "{'stdout':'/home/alice/v1\\n'}");
}

static void test_an_escalated_step_needs_the_path_that_was_shown(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir app");
    g_autoptr(JsonObject) moved = pbt_execute("alice", CHDIR(APP, SEQ(MOVE_APP "," AS_ROOT(PWD))));
    pbt_assert_json(moved, SECOND_NOT_STARTED);
    pbt_assert_contains(pbt_string(moved, "steps.1.error"), "moved or replaced");

    pbt_shell("alice", "rm -r old; ln -s /etc link");
    pbt_assert_outcome("alice",
                       CHDIR(APP, SEQ(MOVE_APP "," AS_ROOT(TO_FILE("made", CHDIR("/", PWD))))),
                       "{'exit_code':1,'steps':[{},{'state':'not-started'}]}");
    pbt_assert_outcome("alice", CHDIR("/home/alice/link", SEQ(PWD "," AS_ROOT(PWD))),
                       SECOND_NOT_STARTED);
    pbt_shell("alice", "[ $(planctl run --cwd link --root -- pwd) = /etc ]");
}

/* The kernel reports the very path that was shown for the directory behind this link. */
static void test_a_link_into_another_namespace_is_not_the_path_shown(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir app");
    g_autoptr(PbtProcess) inside =
        pbt_start("alice", NULL,
                  PBT_ARGV("unshare", "-rm", "sh", "-c",
                           "mount -t tmpfs none /home/alice && mkdir " APP
                           " && mount --rbind /etc " APP " && echo ready && exec sleep 600"));

    pbt_expect(inside, "ready");
    pbt_shell("alice", "rmdir app; ln -s /proc/%d/root" APP " app", inside->pid);
    pbt_assert_outcome("alice",
                       CHDIR(APP, SEQ(RUN("'ls','passwd'") "," AS_ROOT(RUN("'ls','passwd'")))),
                       SECOND_NOT_STARTED);
}

static void test_a_deleted_directory_still_serves(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir app");
    pbt_assert_outcome("alice",
                       CHDIR(APP, SEQ(RUN("'rmdir','" APP "'") "," AS_ROOT(RUN("'id','-u'")))),
                       "{'stdout':'0\\n'}");
}

static void test_what_another_identity_opened_serves_only_that_one(void)
{
    pbt_allow_all();
    pbt_shell("root",
              "install -d -m 700 /srv/test/closed; install -d -m 777 /srv/test/closed/open");
    pbt_assert_outcome("alice", CHDIR("/srv/test/closed/open", AS_ROOT(SEQ(PWD "," PWD))),
                       "{'state':'succeeded'}");
    pbt_assert_outcome("alice", CHDIR("/srv/test/closed/open", SEQ(AS_ROOT(PWD) "," PWD)),
                       SECOND_NOT_STARTED);
    pbt_assert_outcome(
        "alice", CHDIR("/srv/test/closed/open", SEQ(AS_ROOT(PWD) "," AS_USER("postgres", PWD))),
        SECOND_NOT_STARTED);
    pbt_assert_outcome(
        "alice",
        CHDIR("/srv/test/closed/open", SEQ(AS_ROOT(PWD) "," TO_FILE("made", AS_ROOT(PWD)))),
        "{'exit_code':1}");
    g_assert_false(pbt_exists("/srv/test/closed/open/made"));
}

static void test_a_directory_that_is_left_keeps_no_mount_busy(void)
{
    pbt_allow_all();
    pbt_shell("root", "mount --mkdir -t tmpfs none /srv/test/mount");
    pbt_assert_outcome(
        "alice",
        CHDIR("/srv/test/mount", SEQ(PWD "," ALT(PWD "," PWD) "," CHDIR(
                                     "/", AS_ROOT(RUN("'umount','/srv/test/mount'"))))),
        "{'state':'succeeded'}");
}

static void test_a_directory_can_be_made_beneath_its_own_node(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       CHDIR(APP, EACH(PWD "," CHDIR("/", RUN("'mkdir','" APP "'")) "," PWD)),
                       "{'stdout':'" APP "\\n','steps':[{'state':'not-started'},{},{}]}");
}

static void test_a_name_that_is_not_utf8_is_the_cause_that_is_given(void)
{
    static const char *const COMMANDS[] = {"sudo id", "run -- id", "run -c id"};

    pbt_allow_all();
    /* The Rust mkdir would replace the byte. */
    g_assert_no_errno(g_mkdir(PBT_SCRATCH "/caf\xe9", 0755));
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autofree char *said =
            pbt_shell_output("alice", "cd " PBT_SCRATCH "/caf*; ! planctl %s 2>&1", COMMANDS[i]);

        pbt_assert_contains(said, "is not UTF-8");
    }
}

static void test_a_script_can_leave_a_directory_that_is_gone(void)
{
    pbt_allow_all();
    g_autofree char *said = pbt_shell_output(
        "alice", "mkdir app; cd app; rmdir ../app; mkdir ~/app\n"
                 "[ $(planctl run -c 'cd /tmp && sudo pwd') = /tmp ]\n"
                 "! planctl run -c 'touch made' && ! planctl sudo touch made 2>&1");

    pbt_assert_contains(said, "cannot find the current directory");
    g_assert_false(pbt_exists(APP "/made") || pbt_exists("/made"));
}

/* The kernel names a directory of a detached mount from the top of that mount. */
static void test_a_detached_mount_is_not_the_path_shown(void)
{
#define IMAGE "/srv/test/image"
    pbt_allow_all();
    pbt_shell("root", "mount --mkdir -t tmpfs -o uid=alice,mode=755 none " IMAGE);
    pbt_shell("alice", "cd " IMAGE "; mkdir -p x 1/2/3 usr/share; touch usr/share/planted");

    g_autoptr(JsonObject) result = pbt_execute(
        "alice",
        CHDIR(IMAGE "/x", SEQ(RUN("'mv','" IMAGE "/x','" IMAGE "/1/2/3'"),
                              CHDIR("../../../../usr/share",
                                    SEQ(PWD, CHDIR("/", AS_ROOT(RUN("'umount','-l','" IMAGE "'"))),
                                        AS_ROOT(RUN("'ls','planted'")))))));

    pbt_assert_json(result,
                    "{'exit_code':126,'steps':[{},{},{'exit_code':0},{'state':'not-started'}]}");
    pbt_assert_contains(pbt_string(result, "steps.3.error"), "moved or replaced");
}

/* The kernel names a directory "/" once it has been moved out of the part that a mount shows. */
static void test_a_directory_outside_its_mount_is_not_the_top(void)
{
#define BOUND "/srv/test/bound"
    pbt_allow_all();
    pbt_shell("alice", "mkdir -p app/x app/1/2/3; touch app/1/planted");
    pbt_shell("root", "mount --mkdir --bind " APP " " BOUND);

    g_autoptr(JsonObject) result = pbt_execute(
        "alice",
        CHDIR(BOUND "/x", SEQ(SH("mkdir " APP "/1/2/3/4 && mv " APP "/x " APP "/1/2/3/4"),
                              CHDIR("../../../..", SEQ(RUN("'mv','" APP "/1','/home/alice'"),
                                                       AS_ROOT(RUN("'ls','planted'")))))));

    pbt_shell("root", "umount -l " BOUND);
    pbt_assert_json(result, "{'exit_code':126,'steps':[{},{},{'state':'not-started'}]}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/directories/another-user-starts-where-the-requester-is",
                               test_another_user_starts_where_the_requester_is);
    pbt_add("/directories/a-directory-is-held-through-a-rename",
            test_a_directory_is_held_through_a_rename);
    pbt_add("/directories/a-directory-is-held-from-where-it-is-reached",
            test_a_directory_is_held_from_where_it_is_reached);
    pbt_add("/directories/an-escalated-step-needs-the-path-that-was-shown",
            test_an_escalated_step_needs_the_path_that_was_shown);
    pbt_add("/directories/a-link-into-another-namespace-is-not-the-path-shown",
            test_a_link_into_another_namespace_is_not_the_path_shown);
    pbt_add("/directories/a-deleted-directory-still-serves", test_a_deleted_directory_still_serves);
    pbt_add("/directories/what-another-identity-opened-serves-only-that-one",
            test_what_another_identity_opened_serves_only_that_one);
    pbt_add("/directories/a-directory-that-is-left-keeps-no-mount-busy",
            test_a_directory_that_is_left_keeps_no_mount_busy);
    pbt_add("/directories/a-directory-can-be-made-beneath-its-own-node",
            test_a_directory_can_be_made_beneath_its_own_node);
    pbt_add("/directories/a-name-that-is-not-utf8-is-the-cause-that-is-given",
            test_a_name_that_is_not_utf8_is_the_cause_that_is_given);
    pbt_add("/directories/a-script-can-leave-a-directory-that-is-gone",
            test_a_script_can_leave_a_directory_that_is_gone);
    pbt_add("/directories/a-detached-mount-is-not-the-path-shown",
            test_a_detached_mount_is_not_the_path_shown);
    pbt_add("/directories/a-directory-outside-its-mount-is-not-the-top",
            test_a_directory_outside_its_mount_is_not_the_top);
    return g_test_run();
}
