/* The descriptors that Stream and StreamWith hand to a client. */
#include "fault.h"

#include <errno.h>
#include <gio/gunixfdlist.h>
#include <gio/gunixinputstream.h>
#include <sys/socket.h>

#define FED(node) AS_ROOT("{'op':'with-stdin-from','requester':true,'do':" node "}")
#define FEEDER ".*/feed-helper .*"
#define DAEMON "/usr/libexec/planbroker/planbrokerd"

/* Returns the job. */
static char *call_for_streams(PbtClient *client, const char *method, GVariant *arguments,
                              int fds[3])
{
    g_autoptr(GUnixFDList) list = NULL;
    g_autoptr(GError) error = NULL;
    const char *path;
    g_autoptr(GVariant) reply = g_dbus_connection_call_with_unix_fd_list_sync(
        pbt_client_connection(client), PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME, method, arguments,
        NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, &list, NULL, &error);

    g_assert_no_error(error);
    g_variant_get(reply, "(&ohhh)", &path, &fds[0], &fds[1], &fds[2]);
    for (int i = 0; i < 3; i++)
        fds[i] = g_unix_fd_list_get(list, fds[i], NULL);
    return g_path_get_basename(path);
}

static char *open_streams(PbtClient *client, const char *plan, int fds[3])
{
    g_autofree char *request = pbt_json("%s", plan);

    return call_for_streams(client, "Stream", g_variant_new("(s)", request), fds);
}

static char *open_framed_streams(PbtClient *client, const char *plan, int fds[3])
{
    g_autofree char *request = pbt_json("%s", plan);

    return call_for_streams(client, "StreamWith", g_variant_new("(sas)", request, NULL), fds);
}

#define SEND(fd, literal)                                                                          \
    g_assert_cmpint(write(fd, literal, sizeof(literal) - 1), ==, sizeof(literal) - 1)

static guint64 receive_count(int fd)
{
    guint64 count;

    g_assert_cmpint(read(fd, &count, sizeof count), ==, sizeof count);
    return GUINT64_FROM_BE(count);
}

static void test_it_connects_the_requester(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    char output[16] = "";
    int fds[3];

    pbt_allow_all();
    g_free(open_streams(alice, FED(RUN("'tr','a-z','A-Z'")), fds));
    g_autoptr(GInputStream) out = g_unix_input_stream_new(fds[1], TRUE);

    g_assert_cmpint(write(fds[0], "hello", 5), ==, 5);
    close(fds[0]);
    g_assert_true(g_input_stream_read_all(out, output, sizeof output - 1, NULL, NULL, NULL));
    g_assert_cmpstr(output, ==, "HELLO");
}

/* Unix stream sockets are what Fedora's SELinux policy lets the bus pass. */
static void test_only_one_way_sockets_cross_the_bus(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    char byte = 0;
    int fds[3];

    pbt_allow_all();
    g_autofree char *job =
        open_streams(alice, FED(SH("stat -Lc %F /dev/stdin /dev/stdout; cat")), fds);

    for (int i = 0; i < 3; i++) {
        g_autoptr(GSocket) socket = g_socket_new_from_fd(dup(fds[i]), NULL);

        g_assert_nonnull(socket);
        g_assert_cmpint(g_socket_get_family(socket), ==, G_SOCKET_FAMILY_UNIX);
        g_assert_cmpint(g_socket_get_socket_type(socket), ==, G_SOCKET_TYPE_STREAM);
    }
    g_assert_cmpint(read(fds[0], &byte, 1), ==, 0);
    g_assert_true(write(fds[1], &byte, 1) < 0 && errno == EPIPE);
    g_assert_true(write(fds[2], &byte, 1) < 0 && errno == EPIPE);

    close(fds[0]);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'fifo\\nfifo\\n'}");
}

static void test_input_that_stays_open_leaves_no_process(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    int fds[3];

    g_autofree char *job = open_streams(alice, FED(RUN("'true'")), fds);
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 1);
    pbt_approve(job);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 0);
    g_assert_true(write(fds[0], "late", 4) < 0 && errno == EPIPE);
}

static void test_a_crash_of_the_daemon_does_not_cut_input_short(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    int fds[3];

    pbt_allow_all();
    g_free(open_streams(alice, FED(SH("cat >" MARK_PATH ".new; mv " MARK_PATH ".new " MARK_PATH)),
                        fds));
    g_assert_cmpint(write(fds[0], "first ", 6), ==, 6);
    PBT_WAIT_UNTIL(pbt_exists(MARK_PATH ".new"));
    pbt_daemon_kill();
    g_assert_cmpint(write(fds[0], "second", 6), ==, 6);
    close(fds[0]);
    PBT_WAIT_UNTIL(pbt_exists(MARK_PATH));
    pbt_assert_file(MARK_PATH, "first second");
}

static void test_a_caller_may_write_its_input_and_leave(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    PbtClient *caller = pbt_client_new("alice");
    int fds[3];

    g_autofree char *job = open_streams(caller, "{'id':'k','plan':" FED(RUN("'cat'")) "}", fds);
    SEND(fds[0], "whole");
    g_assert_no_errno(shutdown(fds[0], SHUT_WR));
    pbt_client_free(caller);
    pbt_approve(job);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded','stdout':'whole'}");
}

static void test_counts_tell_what_was_read(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    char byte;
    int fds[3];

    pbt_allow_all();
    g_autofree char *job = open_framed_streams(alice, FED(SH("read a; read b; echo $a $b")), fds);

    SEND(fds[0], "\0\0");
    SEND(fds[0], "\0\2x\n");
    g_assert_cmpuint(receive_count(fds[0]), ==, 2);
    SEND(fds[0], "\0\0\0\7yy\nrest\0\0\0\0");
    g_assert_cmpuint(receive_count(fds[0]), ==, 5);
    g_assert_cmpint(read(fds[0], &byte, 1), <=, 0);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded','stdout':'x yy\\n'}");
}

static void test_frames_without_their_end_start_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *message = pbt_call_fails(
        alice, NULL, "StreamWith", g_variant_new_parsed("('{}', ['joined-output', 'other'])"),
        "InvalidRequest");
    int fds[3];

    pbt_assert_contains(message, "incidental-input");
    g_autofree char *job = open_framed_streams(alice, FED(RUN("'tee','" MARK_PATH "'")), fds);

    SEND(fds[0], "\377\377\377\377part");
    close(fds[0]);
    pbt_approve(job);
    pbt_assert_aftermath(alice, job, "{'error':{'code':'requester-left'}}");
    g_assert_false(pbt_exists(MARK_PATH));
}

/* The daemon is the installed one, with that method under another name. */
static void test_planctl_does_without_stream_with(void)
{
    pbt_allow_all();
    pbt_shell("root", "sed -i.whole s/StreamWith/StreamWitx/g " DAEMON);
    g_autoptr(PbtProcess) run = pbt_run("alice", NULL,
                                        PBT_ARGV("sh", "-c",
                                                 "seq 100000 | planctl sudo wc -l 2>&1; planctl "
                                                 "jobs --json | jq -c 'map(.joined_output)'"));

    pbt_shell("root", "mv " DAEMON ".whole " DAEMON);
    g_assert_cmpstr(run->out, ==, "100000\n[null]\n");
}

/* strace keeps the process that could not start alive, and so its supervisor, into the next step.
 */
static void test_a_step_that_did_not_start_takes_no_later_output(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autoptr(PbtProcess) strace = pbt_tamper_with_daemon("--inject=exit_group:delay_enter=1s");

    g_autofree char *job = pbt_submit(
        alice, ALT(RUN("'/no/such/program'") "," RUN("'head','-c','1000000','/dev/zero'")));
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'succeeded','stdout_bytes':1000000,'steps':[{'state':'not-"
                            "started'},{'state':'exited'}]}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/stream/it-connects-the-requester", test_it_connects_the_requester);
    pbt_add("/stream/only-one-way-sockets-cross-the-bus", test_only_one_way_sockets_cross_the_bus);
    pbt_add("/stream/input-that-stays-open-leaves-no-process",
            test_input_that_stays_open_leaves_no_process);
    pbt_add("/stream/a-crash-of-the-daemon-does-not-cut-input-short",
            test_a_crash_of_the_daemon_does_not_cut_input_short);
    pbt_add("/stream/a-caller-may-write-its-input-and-leave",
            test_a_caller_may_write_its_input_and_leave);
    pbt_add("/stream/counts-tell-what-was-read", test_counts_tell_what_was_read);
    pbt_add("/stream/frames-without-their-end-start-nothing",
            test_frames_without_their_end_start_nothing);
    pbt_add("/stream/planctl-does-without-stream-with", test_planctl_does_without_stream_with);
    pbt_add("/stream/a-step-that-did-not-start-takes-no-later-output",
            test_a_step_that_did_not_start_takes_no_later_output);
    return g_test_run();
}
