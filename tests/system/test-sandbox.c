/* The sandbox op: what works inside, and each way out that must not. */
#include "confinement.h"

#include <gio/gunixsocketaddress.h>

static void prints(const char *script, const char *expected)
{
    g_autoptr(JsonObject) result = pbt_sandboxed(script);

    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_cmpstr(pbt_string(result, "stdout"), ==, expected);
}

static void test_runs_ordinary_work(void)
{
    pbt_workspace("echo 'int main(void) { return 7; }' >seven.c");
    prints(
        "set -e; make -s seven; ./seven || echo $?;"
        "python3 -c 'import multiprocessing, ssl, getpass\n"
        "print(multiprocessing.Pool(2).map(abs, [-1]), getpass.getuser())';"
        "git init -q; git add seven.c; git -c user.name=a -c user.email=a@example.org commit -qm x;"
        "git ls-files; awk '{ print $2 }' <(echo a b); echo out >/dev/stdout; mktemp >/dev/null",
        "7\n[1] sandbox\nseven.c\nb\nout\n");
    pbt_assert_prints("stat -c %U " WS "/seven", "alice");
}

static void test_environment_tells_nothing_of_the_host(void)
{
    pbt_workspace("true");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", PIPE(SANDBOX(SETENV("TZ", "UTC", RUN("'env'"))) "," RUN("'sort'")));

    g_assert_cmpstr(pbt_string(result, "stdout"), ==,
                    "HOME=/workspace\nLANG=C.UTF-8\n"
                    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\nTZ=UTC\n");
    prints("pwd; uname -n; id -un; grep -rls 'al[i]ce' /etc /proc/[0-9]*/{cmdline,environ,cgroup};"
           "test ! -e /etc/machine-id",
           "/workspace\nsandbox\nsandbox\n");
}

static void test_writes_only_to_workspace_and_private_tmp(void)
{
    pbt_workspace("touch /tmp/of-the-host");
    pbt_shell("root", "install -d -o alice /usr/local/alices");
    prints("for d in / /usr /usr/local/alices /etc /dev /var /proc /tmp /workspace; do"
           " touch $d/new 2>/dev/null && echo $d; done; ls /tmp; echo x >>/etc/passwd || echo no",
           "/tmp\n/workspace\nnew\nno\n");
    prints("ls /tmp", "");
    g_assert_false(pbt_exists("/tmp/new"));
    pbt_shell("root", "rmdir /usr/local/alices && rm /tmp/of-the-host");
}

static void test_sees_no_home_socket_or_secret(void)
{
    pbt_workspace("echo secret >../key; ln -s ../key near; ln -s /home/alice/key far");
    prints("for f in /home /root /run /sys /srv /var/lib /var/run /etc/{shadow,sudoers,ssh}"
           " /etc/planbroker near far ../key /proc/1/root/home /proc/self/root/home; do"
           " test -e $f && echo $f; done; find / -type s -not -path '/proc/*' 2>/dev/null; true",
           "");
}

static void test_sees_no_host_process(void)
{
    pbt_workspace("true");
    g_autoptr(PbtProcess) outside = pbt_start("alice", NULL, PBT_ARGV("sleep", "1000"));

    prints("echo /proc/[0-9]*; kill -KILL -1 2>/dev/null; true", "/proc/1 /proc/2\n");
    g_assert_false(pbt_poll(outside));
}

static void test_gets_no_descriptor_of_the_broker(void)
{
    pbt_workspace("true");
    /* 3 is the directory that the shell is reading. */
    prints("cd /proc/self/fd; echo *; ls /proc/1/fd 2>/dev/null || echo closed",
           "0 1 2 3\nclosed\n");
}

static void test_gains_no_privilege(void)
{
    pbt_workspace("cp /usr/bin/id .");
    pbt_shell("root", "install -m 4755 /usr/bin/id " WS "/root-id");
    prints("grep -E '^(NoNewPrivs|CapEff|CapBnd)' /proc/self/status | cut -f2; ./root-id -un;"
           "sudo -n true || echo no sudo; unshare -Ur true || echo no namespace;"
           "chmod u+s id || echo no set-id",
           "0000000000000000\n0000000000000000\n1\nsandbox\nno sudo\nno namespace\nno set-id\n");
}

/* Outside is the judge, since GNU's chmod keeps the bit and the Rust one clears it. */
static void test_directories_keep_their_set_group_id_bit(void)
{
    static const char script[] =
        "set -e; umask 002; mkdir d e f; chmod go-w d; chmod -R o= $PWD/e;"
        "cp -a d copy; tar c d | tar xp -C e; git init -q --shared repo; (cd f; chmod g-w .);"
        "python3 -c 'import os; os.mkdir(\"g\"); os.fchmod(os.open(\"g\", 0), 0o2700)';"
        "stat -c %a d e copy e/d repo/.git f g";
    g_autofree char *outside = NULL;
    g_autofree char *expected = NULL;

    pbt_workspace("chmod 2775 .");
    outside = pbt_shell_output("alice", "mkdir -m 2775 outside; cd outside; %s", script);
    expected = g_strconcat(outside, "\n", NULL);
    pbt_assert_contains(outside, "2700");
    prints(script, expected);
}

static void test_no_file_becomes_set_group_id(void)
{
    pbt_workspace("chmod 2775 .; cp /usr/bin/id .; ln -s id link; mkdir d");
    pbt_write("alice", WS "/try", 0755,
              "#!/usr/bin/python3\n"
              "import errno, os\n"
              "fd, here = os.open('id', os.O_RDONLY), os.open('.', os.O_RDONLY)\n"
              "for file, base in [('id', None), ('link', None), (fd, None), ('id', here),\n"
              "                   (f'/proc/self/fd/{fd}', None), ('/proc/1/cwd/tmp', None),\n"
              "                   ('missing', None)]:\n"
              "    try: os.chmod(file, 0o2755, dir_fd=base); print('done', end=' ')\n"
              "    except OSError as e: print(errno.errorcode[e.errno], end=' ')\n");
    prints("./try; chmod 6755 id || echo no", "EPERM EPERM EPERM EPERM EPERM EPERM ENOENT no\n");
    pbt_assert_prints("stat -c %a " WS "/id", "755");
}

/* Linux allows a process one filter with a listener, and some containers have installed theirs. */
static void test_starts_beneath_another_listener(void)
{
    pbt_workspace("cp /usr/bin/id .");
    pbt_shell("alice",
              PBT_BIN "/with-listener " PB_PKGLIBEXECDIR "/sandbox-helper /usr/bin/bwrap "
                      "no-network /workspace sh -c 'chmod 700 id && ! chmod g+s id' 3>&2 4<" WS);
    pbt_assert_prints("stat -c %a " WS "/id", "700");
}

static void test_dangerous_calls_are_removed(void)
{
    pbt_workspace("cp " PBT_BIN "/try-calls .");
    g_autofree char *outside = pbt_shell_output("alice", WS "/try-calls");

    pbt_assert_contains(outside, "unshare\nsetns\nclone\n");
    prints("./try-calls", "");
}

static GSocket *listen_on(GSocketAddress *address)
{
    g_autoptr(GSocketAddress) owned = address;
    GSocket *socket = g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM,
                                   G_SOCKET_PROTOCOL_DEFAULT, NULL);

    g_assert_true(g_socket_bind(socket, address, TRUE, NULL) && g_socket_listen(socket, NULL));
    return socket;
}

static void test_has_network_only_when_asked_and_never_host_sockets(void)
{
    g_autoptr(GSocket) tcp = listen_on(g_inet_socket_address_new_from_string("127.0.0.1", 7411));
    g_autoptr(GSocket) abstract = listen_on(
        g_unix_socket_address_new_with_type("test-bus", -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT));

    pbt_workspace("true");
    pbt_write("alice", WS "/reach", 0755,
              "#!/usr/bin/python3\n"
              "from socket import *\n"
              "for family, address in (AF_INET, ('localhost', 7411)), (AF_UNIX, '\\0test-bus'):\n"
              "    try: socket(family).connect(address); print(family.name, end=' ')\n"
              "    except OSError: pass\n");
    g_autoptr(JsonObject) outside = pbt_execute("alice", RUN("'" WS "/reach'"));
    g_autoptr(JsonObject) with = pbt_execute("alice", SANDBOX_WITH_NETWORK(RUN("'./reach'")));

    pbt_assert_json(outside, "{'state':'succeeded','stdout':'AF_INET AF_UNIX '}");
    pbt_assert_json(with, "{'state':'succeeded','stdout':'AF_INET '}");
    prints("./reach", "");
}

static void test_input_file_is_no_way_out(void)
{
    pbt_workspace("seq 3 >../notes");
    /* clang-format off */
    g_autoptr(JsonObject) file = pbt_execute("alice", FROM_FILE("/home/alice/notes", SANDBOX(SEQ(
        SH("read a; echo first $a") "," SH("cat; echo changed >/proc/self/fd/0")))));
    g_autoptr(JsonObject) directory = pbt_execute("alice", FROM_FILE("/home/alice",
        SANDBOX(RUN("'cat','/proc/self/fd/0/notes'"))));
    /* clang-format on */

    pbt_assert_json(file, "{'stdout':'first 1\\n2\\n3\\n'}");
    pbt_assert_file("/home/alice/notes", "1\n2\n3\n");
    pbt_assert_json(directory, "{'state':'failed','stdout':'','steps':[{'state':'not-started'}]}");
}

static void test_redirects_open_only_beneath_the_workspace(void)
{
    pbt_workspace("mkdir sub; echo secret >../key; ln -s ../key file; ln -s /home/alice up");
    g_autoptr(JsonObject) inside =
        pbt_execute("alice", SANDBOX(CHDIR("sub", TO_FILE("out", RUN("'pwd'")))));
    g_autoptr(JsonObject) read = pbt_execute("alice", SANDBOX(FROM_FILE("file", RUN("'cat'"))));
    g_autoptr(JsonObject) written = pbt_execute("alice", SANDBOX(TO_FILE("up/key", RUN("'id'"))));
    g_autofree char *above =
        pbt_refused("alice", "InvalidRequest", SANDBOX(TO_FILE("../key", RUN("'id'"))));
    g_autofree char *absolute =
        pbt_refused("alice", "InvalidRequest", SANDBOX(FROM_FILE("/home/alice/key", RUN("'cat'"))));

    pbt_assert_file(WS "/sub/out", "/workspace/sub\n");
    pbt_assert_json(read, "{'state':'failed','stdout':''}");
    pbt_assert_json(written, "{'state':'failed'}");
    pbt_assert_file("/home/alice/key", "secret\n");
}

static void test_never_runs_as_root(void)
{
    pbt_workspace("true");
    g_free(pbt_refused("alice", "InvalidRequest", AS_ROOT(SANDBOX(RUN("'id'")))));
    g_free(pbt_refused("alice", "InvalidRequest", SANDBOX(AS_ROOT(RUN("'id'")))));
    g_free(pbt_refused("alice", "InvalidRequest", SANDBOX(AS_USER("bob", RUN("'id'")))));
    g_free(pbt_refused("alice", "InvalidRequest", AS_USER("planbroker", SANDBOX(RUN("'id'")))));
    g_free(pbt_refused("root", "InvalidRequest", SANDBOX(RUN("'id'"))));
}

static void test_runs_as_another_user(void)
{
    pbt_allow_all();
    pbt_shell("root", "install -d -m 700 -o service " PBT_SCRATCH "/data");
    g_autoptr(JsonObject) result = pbt_execute(
        "alice",
        AS_USER("service", SANDBOX_IN(PBT_SCRATCH "/data", SH("env >env; grep -c SUDO env"))));

    pbt_assert_json(result, "{'stdout':'0\\n'}");
    pbt_assert_prints("stat -c %U " PBT_SCRATCH "/data/env", "service");
}

static void test_refuses_homes_and_system_directories(void)
{
    const char *const refused[] = {
        "/", "/run", "/tmp", "/etc", "/usr", "/home", "/home/alice", "/run/dbus", "/proc/1",
    };

    pbt_workspace("ln -s /home/alice home");
    for (gsize i = 0; i < G_N_ELEMENTS(refused); i++)
        g_free(pbt_refused("alice", "InvalidRequest", SANDBOX_IN("%s", RUN("'ls'")), refused[i]));

    g_autoptr(JsonObject) linked = pbt_execute("alice", SANDBOX_IN(WS "/home", RUN("'ls'")));
    pbt_assert_json(linked, "{'state':'failed','stdout':'','steps':[{'state':'not-started'}]}");
}

static void test_is_refused_at_once_without_bubblewrap(void)
{
    pbt_shell("alice", "mkdir " WS);
    pbt_shell("root", "mv /usr/bin/bwrap /usr/bin/bwrap.away");
    g_autofree char *message = pbt_refused("alice", "InvalidRequest", SANDBOX(RUN("'true'")));

    pbt_shell("root", "mv /usr/bin/bwrap.away /usr/bin/bwrap");
    pbt_assert_contains(message, "bubblewrap");
}

static void test_result_tells_how_the_program_ended(void)
{
    pbt_workspace("echo 'echo ran' >text; chmod +x text");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", SANDBOX(EACH(
        SH("exit 127") "," SH("exit 137") "," SH("kill -KILL $$") "," RUN("'./missing'") ","
        RUN("'./text'") "," CHDIR("missing", RUN("'true'")) "," RUN("'true'"))));
    /* clang-format on */

    pbt_assert_json(result, "{'stdout':'','steps':[{'state':'exited','exit_code':127},"
                            "{'state':'exited','exit_code':137},{'state':'killed'},"
                            "{'state':'not-started'},{'state':'not-started'},"
                            "{'state':'not-started'},{'state':'exited','leftovers_ended':null}]}");
    pbt_assert_contains(pbt_string(result, "steps.3.error"), "missing");

    g_autoptr(JsonObject) piped =
        pbt_execute("alice", SANDBOX(PIPE(RUN("'yes'") "," RUN("'head','-1'"))));
    pbt_assert_json(piped, "{'state':'succeeded','stdout':'y\\n'}");
}

static void test_arguments_arrive_unchanged(void)
{
    pbt_workspace("touch a b");
    g_autoptr(JsonObject) result = pbt_execute("alice", SANDBOX(LITERAL_STEPS));

    g_assert_cmpstr(pbt_string(result, "stdout"), ==, LITERAL_OUTPUT);
}

static void test_leftovers_end_with_their_step(void)
{
    pbt_workspace("true");
    g_autoptr(JsonObject) ended = pbt_sandboxed("setsid sleep 1001 &");

    pbt_assert_json(ended, "{'state':'succeeded','steps':[{'leftovers_ended':1}]}");
    g_assert_cmpint(pbt_count_processes(".*sleep 1001.*"), ==, 0);
}

static void test_cancel_lets_the_program_clean_up(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_workspace("true");
    g_autofree char *job = pbt_submit(
        alice, SANDBOX(SH("trap `echo bye; exit 5` TERM; sleep 1003 & : >started; wait; wait")));
    PBT_WAIT_UNTIL(pbt_exists(WS "/started") && pbt_count_processes("^sleep 1003$") == 1);
    g_autoptr(GVariant) reply = pbt_call(alice, job, "Cancel", NULL, NULL);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'cancelled','stdout':'bye\\n','steps':[{'exit_code':5}]}");
    g_assert_cmpint(pbt_count_processes(".*sleep 1003.*"), ==, 0);
}

static void test_limit_that_cannot_be_enforced_is_refused(void)
{
    const char *const limits[] = {"'memory':'256M'", "'cpu_percent':50", "'tasks':10"};

    /* The container has no cgroup controllers. test-limits runs where there are some. */
    pbt_workspace("true");
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autofree char *message = pbt_refused(
            "alice", "InvalidRequest", LIMITS("%s", RUN("'touch','" WS "/ran'")), limits[i]);

        pbt_assert_contains(message, "enforce");
    }
    pbt_assert_tree(WS, "");
}

static void test_run_time_needs_no_controller(void)
{
    pbt_workspace("true");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", LIMITS("'seconds':1", SANDBOX(RUN("'sleep','1004'"))));

    pbt_assert_json(result, "{'steps':[{'limit_hit':'seconds'}]}");
    g_assert_cmpint(pbt_count_processes(".*sleep 1004"), ==, 0);
}

static void decides(const char *plan, const char *decision)
{
    g_autoptr(JsonObject) preview = pbt_check("alice", "%s", plan);

    pbt_assert_json(preview, "{'decision':'%s'}", decision);
}

static void test_example_rule_allows_one_directory_and_no_more(void)
{
    g_autofree char *rule =
        pbt_read(PBT_SOURCE "/polkit-actions/examples/sandbox-beneath-directory.rules");

    pbt_rules_file(rule);
    pbt_shell("root", "install -d -o alice " PLACE " " PLACE "-old /srv/workspaces/bob");
    pbt_shell("alice", "mkdir -p private/keys " PLACE "/a && ln -s ~/private " PLACE "/link");
    decides(SANDBOX_IN(PLACE, TO_FILE("out", SH("id"))), "allow");
    decides(SANDBOX_IN(PLACE "/a", RUN("'id'")), "allow");
    decides(WORKSPACE_IN(PLACE, "delete", ITEMS("'a'")), "allow");

    decides(SANDBOX_IN(PLACE "-old", RUN("'id'")), "ask");
    decides(SANDBOX_IN(PLACE "/../bob", RUN("'id'")), "ask");
    decides(WORKSPACE_IN(PLACE "/..", "list", ""), "ask");
    decides("{'op':'sandbox','workspace':'" PLACE "','network':true,'do':" RUN("'id'") "}", "ask");
    decides(AS_USER("bob", SANDBOX_IN(PLACE, RUN("'id'"))), "ask");
    decides(AS_ROOT(WORKSPACE_IN(PLACE, "list", "")), "ask");
    decides(CHDIR(PLACE, RUN("'id'")), "ask");
    decides(TO_FILE("/home/alice/.bashrc", SANDBOX_IN(PLACE, RUN("'id'"))), "ask");
    decides("{'op':'write-file','path':'" PLACE "/link/x','text':''}", "ask");

    /* clang-format off */
    g_autoptr(JsonObject) linked = pbt_execute("alice", EACH(
        SANDBOX_IN(PLACE "/link", RUN("'ls'")) "," SANDBOX_IN(PLACE "/link/keys", RUN("'pwd'")) ","
        WORKSPACE_IN(PLACE "/link", "list", "")));
    /* clang-format on */
    pbt_assert_json(linked, "{'stdout':'','steps':[{'state':'not-started'},"
                            "{'state':'not-started'},{'state':'not-started'}]}");
}

static void test_workspace_swapped_for_a_link_is_never_entered(void)
{
    g_autoptr(GString) steps = g_string_new(RUN("'true'"));

    pbt_workspace("mkdir real ../private; ln -s ../private other");
    for (int i = 0; i < 20; i++)
        g_string_append(steps, "," TO_FILE("out", RUN("'touch','new'")) "," RUN("'touch','new'"));

    g_autoptr(PbtProcess) swapper = pbt_start_swapping("alice", WS "/real", WS "/other");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", SANDBOX_IN(WS "/real", EACH("%s")), steps->str);
    pbt_assert_json(result, "{'error':null}");
    pbt_assert_tree("/home/alice/private", "");
}

static void test_file_operations_inside_stay_inside(void)
{
    pbt_workspace("echo old >../key; ln -s /home/alice/key link");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", SANDBOX(EACH(
        "{'op':'write-file','path':'a','text':'old'},"
        "{'op':'edit-file','path':'a','old':'old','new':'new'},"
        "{'op':'edit-file','path':'link','old':'old','new':'new'}")));
    /* clang-format on */

    pbt_assert_json(result, "{'steps':[{'exit_code':0},{'exit_code':0},{'exit_code':1}]}");
    pbt_assert_file(WS "/a", "new");
    pbt_assert_file("/home/alice/key", "old\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/sandbox/runs-ordinary-work", test_runs_ordinary_work);
    pbt_add("/sandbox/environment-tells-nothing-of-the-host",
            test_environment_tells_nothing_of_the_host);
    pbt_add("/sandbox/writes-only-to-workspace-and-private-tmp",
            test_writes_only_to_workspace_and_private_tmp);
    pbt_add("/sandbox/sees-no-home-socket-or-secret", test_sees_no_home_socket_or_secret);
    pbt_add("/sandbox/sees-no-host-process", test_sees_no_host_process);
    pbt_add("/sandbox/gets-no-descriptor-of-the-broker", test_gets_no_descriptor_of_the_broker);
    pbt_add("/sandbox/gains-no-privilege", test_gains_no_privilege);
    pbt_add("/sandbox/directories-keep-their-set-group-id-bit",
            test_directories_keep_their_set_group_id_bit);
    pbt_add("/sandbox/no-file-becomes-set-group-id", test_no_file_becomes_set_group_id);
    pbt_add("/sandbox/starts-beneath-another-listener", test_starts_beneath_another_listener);
    pbt_add("/sandbox/dangerous-calls-are-removed", test_dangerous_calls_are_removed);
    pbt_add("/sandbox/has-network-only-when-asked-and-never-host-sockets",
            test_has_network_only_when_asked_and_never_host_sockets);
    pbt_add("/sandbox/input-file-is-no-way-out", test_input_file_is_no_way_out);
    pbt_add("/sandbox/redirects-open-only-beneath-the-workspace",
            test_redirects_open_only_beneath_the_workspace);
    pbt_add("/sandbox/never-runs-as-root", test_never_runs_as_root);
    pbt_add("/sandbox/runs-as-another-user", test_runs_as_another_user);
    pbt_add("/sandbox/refuses-homes-and-system-directories",
            test_refuses_homes_and_system_directories);
    pbt_add("/sandbox/is-refused-at-once-without-bubblewrap",
            test_is_refused_at_once_without_bubblewrap);
    pbt_add("/sandbox/result-tells-how-the-program-ended", test_result_tells_how_the_program_ended);
    pbt_add("/sandbox/arguments-arrive-unchanged", test_arguments_arrive_unchanged);
    pbt_add("/sandbox/leftovers-end-with-their-step", test_leftovers_end_with_their_step);
    pbt_add("/sandbox/cancel-lets-the-program-clean-up", test_cancel_lets_the_program_clean_up);
    pbt_add("/sandbox/limit-that-cannot-be-enforced-is-refused",
            test_limit_that_cannot_be_enforced_is_refused);
    pbt_add("/sandbox/run-time-needs-no-controller", test_run_time_needs_no_controller);
    pbt_add("/sandbox/example-rule-allows-one-directory-and-no-more",
            test_example_rule_allows_one_directory_and_no_more);
    pbt_add("/sandbox/workspace-swapped-for-a-link-is-never-entered",
            test_workspace_swapped_for_a_link_is_never_entered);
    pbt_add("/sandbox/file-operations-inside-stay-inside", test_file_operations_inside_stay_inside);
    return g_test_run();
}
