/* Programs, files and directories that others can change, before or after the approval. */
#include "common/cleanup.h"
#include "harness.h"

#include <string.h>
#include <sys/pidfd.h>

#define TOOL "#!/bin/sh\necho tool\n"
#define NOT_STARTED "{'state':'failed','stdout':'','steps':[{},{'state':'not-started'}]}"

/* Runs the node as the second step of alice's plan, and the user's command while the first runs. */
static JsonObject *run_with_change(const char *node, const char *user, const char *command)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_shell("root", "rm -f /srv/test/gate-is-open");
    g_autofree char *job = pbt_submit(alice, SEQ(GATE ",%s"), node);
    pbt_wait_at_gate();
    pbt_shell(user, "%s", command);
    pbt_open_gate();
    return pbt_wait(alice, job);
}

static void assert_refused_after(const char *node, const char *user, const char *command)
{
    g_autoptr(JsonObject) result = run_with_change(node, user, command);

    pbt_assert_json_at(command, result, NOT_STARTED);
}

static void assert_flags(const char *node, const char *flags)
{
    g_autoptr(JsonObject) preview = pbt_check("alice", SEQ(RUN("'true'") ",%s"), node);

    pbt_assert_json_at(node, preview, "{'steps':[{},{'flags':[%s]}]}", flags);
}

static void test_programs_that_others_can_change_are_flagged(void)
{
    pbt_write("root", "/srv/test/safe/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/safe/writable", 0777, TOOL);
    pbt_write("alice", "/srv/test/own/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/own/below/tool", 0755, TOOL);
    pbt_write("postgres", "/srv/test/db/tool", 0755, TOOL);
    pbt_shell("root",
              "ln -s ../own/tool /srv/test/safe/link; ln -s ../safe/tool /srv/test/own/link");

    assert_flags(AS_ROOT(RUN("'/srv/test/safe/tool'")), "");
    assert_flags(AS_ROOT(RUN("'/srv/test/safe/writable'")), "'changeable'");
    assert_flags(AS_ROOT(RUN("'/srv/test/safe/link'")), "'changeable'");
    assert_flags(AS_ROOT(RUN("'/srv/test/own/link'")), "'changeable'");
    assert_flags(AS_ROOT(RUN("'/srv/test/own/tool'")), "'changeable'");
    assert_flags(AS_ROOT(RUN("'/srv/test/own/below/tool'")), "'changeable'");
    assert_flags(AS_ROOT(RUN("'/srv/test/own/missing'")), "'changeable','late'");
    assert_flags(AS_ROOT(RUN("'/home/alice/unseen'")), "'changeable','late'");
    assert_flags(AS_ROOT(RUN("'/srv/test/db/tool'")), "'changeable'");
    assert_flags(AS_USER("postgres", RUN("'/srv/test/db/tool'")), "");
    assert_flags(RUN("'/srv/test/db/tool'"), "");
}

static void test_a_program_is_checked_again_as_it_starts(void)
{
    pbt_write("root", "/srv/test/one/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/two/tool", 0755, TOOL);
    assert_refused_after(AS_ROOT(RUN("'/srv/test/one/tool'")), "root", "chown alice /srv/test/one");
    assert_refused_after(AS_ROOT(RUN("'/srv/test/two/tool'")), "root",
                         "chmod o+w /srv/test/two/tool");
}

static void test_a_late_program_must_be_safe_too(void)
{
    pbt_write("root", "/srv/test/tool", 0755, TOOL);
    assert_refused_after(AS_ROOT(RUN("'late-tool'")), "root",
                         "install -o alice /srv/test/tool /usr/local/bin/late-tool");
    pbt_shell("root", "rm /usr/local/bin/late-tool");

    g_autoptr(JsonObject) result = run_with_change(
        AS_ROOT(RUN("'late-tool'")), "root", "install /srv/test/tool /usr/local/bin/late-tool");
    pbt_assert_json(result, "{'stdout':'tool\\n','steps':[{},{'flags':['late']}]}");
    pbt_shell("root", "rm /usr/local/bin/late-tool");
}

static void test_the_program_shown_is_the_one_that_starts(void)
{
    pbt_write("root", "/srv/test/tool", 0755, TOOL);
    g_autoptr(JsonObject) result = run_with_change(AS_ROOT(RUN("'whoami'")), "root",
                                                   "install /srv/test/tool /usr/local/bin/whoami");

    pbt_assert_json(result, "{'stdout':'root\\n'}");
    pbt_shell("root", "rm /usr/local/bin/whoami");
}

static void test_a_file_is_opened_by_the_identity_at_its_node(void)
{
    pbt_allow_all();
    pbt_write("root", "/srv/test/secret", 0600, "secret\n");
    pbt_assert_outcome("alice", TO_FILE("/srv/test/secret", AS_ROOT(RUN("'id'"))),
                       "{'exit_code':1,'steps':[{'state':'not-started'}]}");
    pbt_assert_outcome("alice", FROM_FILE("/srv/test/secret", AS_ROOT(RUN("'cat'"))),
                       "{'exit_code':1,'stdout':'','steps':[{'state':'not-started'}]}");
    pbt_assert_outcome("alice", AS_USER("bob", FROM_FILE("/srv/test/secret", RUN("'cat'"))),
                       "{'exit_code':1,'stdout':''}");
    pbt_assert_file("/srv/test/secret", "secret\n");
    pbt_assert_outcome(
        "alice",
        SEQ(TO_FILE("/home/alice/a", AS_ROOT(RUN("'id'"))) "," AS_ROOT(TO_FILE(
            "/home/alice/b", AS_SELF(RUN("'id'")))) "," CHDIR("/home/alice",
                                                              RUN("'stat','-c','%U %a','a','b'"))),
        "{'stdout':'alice 644\\nroot 644\\n'}");
}

static void test_the_kernels_own_links_in_proc_are_followed(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(FROM_FILE("/proc/mounts", RUN("'grep','-q','^proc'"))),
                       "{'state':'succeeded'}");
    pbt_assert_outcome("alice",
                       AS_USER("service", FROM_FILE("/proc/net/dev", RUN("'grep','-q','lo:'"))),
                       "{'state':'succeeded'}");
    pbt_assert_outcome("alice", AS_ROOT(FROM_FILE("/proc/1/root/etc/passwd", RUN("'cat'"))),
                       "{'exit_code':1,'stdout':''}");
}

#define WRITE_LOG AS_ROOT(TO_FILE("/home/alice/logs/log", RUN("'echo','written'")))
#define READ_LOG AS_ROOT(FROM_FILE("/home/alice/logs/log", RUN("'cat'")))

static void test_what_the_requester_plants_is_not_opened(void)
{
    static const struct {
        const char *node;
        const char *swap;
    } CASES[] = {
        {WRITE_LOG, "ln -sf /etc/victim/log logs/log"},
        {WRITE_LOG, "ln -sf /etc/victim/new logs/log"},
        {WRITE_LOG, "rm -r logs; ln -s /etc/victim logs"},
        {WRITE_LOG, "rm logs/log; mkfifo logs/log"},
        {READ_LOG, "ln -sf /etc/victim/log logs/log"},
        {READ_LOG, "rm logs/log; mkfifo logs/log"},
        {AS_ROOT(CHDIR("/home/alice/logs", RUN("'rm','log'"))),
         "rm -r logs; ln -s /etc/victim logs"},
    };

    pbt_write("root", "/etc/victim/log", 0600, "untouched\n");
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        pbt_shell("alice", "rm -rf logs; mkdir logs; touch logs/log");
        assert_refused_after(CASES[i].node, "alice", CASES[i].swap);
        pbt_assert_file("/etc/victim/log", "untouched\n");
        g_assert_false(pbt_exists("/etc/victim/new"));
    }
}

static void test_links_that_only_root_can_change_are_followed(void)
{
    pbt_allow_all();
    pbt_shell("root", "mkdir /srv/test/real; ln -s real /srv/test/link");
    pbt_assert_outcome("alice", AS_ROOT(CHDIR("/srv/test/link", TO_FILE("log", RUN("'pwd'")))),
                       "{'state':'succeeded'}");
    pbt_assert_file("/srv/test/real/log", "/srv/test/real\n");
}

static void test_one_step_cannot_change_the_input_text_of_the_next(void)
{
    pbt_allow_all();
    pbt_assert_outcome(
        "alice",
        FROM_TEXT("approved\\n",
                  EACH(SH("echo forged >>/dev/stdin; echo forged >&0") "," AS_ROOT(RUN("'cat'")))),
        "{'stdout':'approved\\n'}");
}

static void test_what_a_program_runs_is_checked_again_too(void)
{
    pbt_write("root", "/srv/test/one/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/two/script.py", 0644, "print(1)\n");
    assert_refused_after(AS_ROOT(RUN("'timeout','9','/srv/test/one/tool'")), "root",
                         "chown alice /srv/test/one/tool");
    assert_refused_after(AS_ROOT(RUN("'python3','/srv/test/two/script.py'")), "root",
                         "chown alice /srv/test/two");
}

static void assert_success_past_the_gate(PbtClient *client, const char *job)
{
    pbt_open_gate();

    g_autoptr(JsonObject) result = pbt_wait(client, job);
    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_a_hung_mount_holds_up_no_other_user(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_shell("root", "mkdir /srv/test/mount");
    g_autoptr(PbtProcess) server =
        pbt_start("root", NULL, PBT_ARGV(PBT_BIN "/one-file-fs", "/srv/test/mount"));
    pbt_expect(server, "mounted");

    /* The step lets go of the file, so that only the broker has it open when the step ends. */
    g_autofree char *job =
        pbt_run_to_gate(alice, TO_FILE("/srv/test/mount/log", SH("exec " PBT_BIN "/gate >&-")));
    kill(server->pid, SIGSTOP);
    pbt_assert_outcome("bob", AS_ROOT(RUN("'true'")), "{'state':'succeeded'}");
    assert_success_past_the_gate(alice, job);
    pbt_assert_outcome("bob", AS_ROOT(RUN("'true'")), "{'state':'succeeded'}");

    kill(server->pid, SIGKILL);
    pbt_finish(server);
    pbt_shell("root", "umount --lazy /srv/test/mount");
}

#define COPY "/home/alice/copy"
#define COPY_A_PROGRAM RUN("'cat','/usr/bin/getconf'")
#define RUN_THE_COPY RUN("'" COPY "','PAGESIZE'")

static void test_a_file_is_closed_before_the_next_step(void)
{
    pbt_allow_all();
    pbt_write("alice", COPY, 0755, "");
    for (int round = 0; round < 20; round++)
        pbt_assert_outcome("alice", SEQ(TO_FILE(COPY, COPY_A_PROGRAM) "," RUN_THE_COPY),
                           "{'state':'succeeded'}");
}

/* The process that opens the file stalls after its second message, the answer, and its supervisor
 * is slow to end it. */
static void test_a_slow_opener_keeps_no_file_busy(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("alice", COPY, 0755, "");
    g_autofree char *job =
        pbt_run_to_gate(alice, SEQ(GATE "," TO_FILE(COPY, COPY_A_PROGRAM) "," RUN_THE_COPY));
    /* Some helpers are forked before they are needed. */
    g_autofree char *pids =
        pbt_shell_output("root", "pgrep --delimiter=, --full '^/usr/libexec/.*/step-helper '");
    g_autofree char *attach = g_strconcat("--attach=", pids, NULL);
    g_autofree char *last = g_strconcat(strrchr(pids, ',') + 1, " attached", NULL);
    g_autoptr(PbtProcess) strace =
        pbt_start("root", NULL,
                  PBT_ARGV("strace", "--follow-forks", "--output=/dev/null", attach,
                           "--inject=sendmsg:delay_exit=2s:when=2",
                           "--inject=kill,pidfd_send_signal:delay_enter=2s"));

    pbt_expect(strace, last);
    assert_success_past_the_gate(alice, job);
}

/* A copy of the daemon's socket in which a file waits, or -1. */
static int copy_parcel(void)
{
    pb_autofd int daemon = pidfd_open(pbt_daemon_pid(), 0);

    for (int number = 0; number < 100; number++) {
        pb_autofd int fd = pidfd_getfd(daemon, number, 0);
        g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd);
        g_autofree char *about = fd < 0 ? NULL : pbt_read(path);

        if (about && strstr(about, "scm_fds: 1"))
            return pb_fd_steal(&fd);
    }
    return -1;
}

/* Whatever the daemon starts has all its descriptors for a moment. */
static void test_a_copy_of_the_daemons_descriptor_keeps_no_file_busy(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("alice", COPY, 0755, "");
    g_autofree char *job =
        pbt_run_to_gate(alice, SEQ(TO_FILE(COPY, SEQ(GATE "," COPY_A_PROGRAM)) "," RUN_THE_COPY));
    pb_autofd int parcel = copy_parcel();

    g_assert_cmpint(parcel, >=, 0);
    assert_success_past_the_gate(alice, job);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/paths/programs-that-others-can-change-are-flagged",
            test_programs_that_others_can_change_are_flagged);
    pbt_add_for_each_escalator("/paths/a-program-is-checked-again-as-it-starts",
                               test_a_program_is_checked_again_as_it_starts);
    pbt_add_for_each_escalator("/paths/a-late-program-must-be-safe-too",
                               test_a_late_program_must_be_safe_too);
    pbt_add_for_each_escalator("/paths/the-program-shown-is-the-one-that-starts",
                               test_the_program_shown_is_the_one_that_starts);
    pbt_add_for_each_escalator("/paths/a-file-is-opened-by-the-identity-at-its-node",
                               test_a_file_is_opened_by_the_identity_at_its_node);
    pbt_add("/paths/the-kernels-own-links-in-proc-are-followed",
            test_the_kernels_own_links_in_proc_are_followed);
    pbt_add_for_each_escalator("/paths/what-the-requester-plants-is-not-opened",
                               test_what_the_requester_plants_is_not_opened);
    pbt_add("/paths/links-that-only-root-can-change-are-followed",
            test_links_that_only_root_can_change_are_followed);
    pbt_add("/paths/one-step-cannot-change-the-input-text-of-the-next",
            test_one_step_cannot_change_the_input_text_of_the_next);
    pbt_add("/paths/what-a-program-runs-is-checked-again-too",
            test_what_a_program_runs_is_checked_again_too);
    pbt_add("/paths/a-hung-mount-holds-up-no-other-user", test_a_hung_mount_holds_up_no_other_user);
    pbt_add("/paths/a-slow-opener-keeps-no-file-busy", test_a_slow_opener_keeps_no_file_busy);
    pbt_add("/paths/a-copy-of-the-daemons-descriptor-keeps-no-file-busy",
            test_a_copy_of_the_daemons_descriptor_keeps_no_file_busy);
    pbt_add("/paths/a-file-is-closed-before-the-next-step",
            test_a_file_is_closed_before_the_next_step);
    return g_test_run();
}
