/* Users who share one broker: what each may see, and how much each may take. */
#include "harness.h"

#include <gio/gunixfdlist.h>
#include <systemd/sd-bus.h>

static gsize count_listed(PbtClient *client, const char *method, GVariant *parameters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, NULL, method, parameters, &error);

    g_assert_no_error(error);
    g_autoptr(GVariant) jobs = g_variant_get_child_value(reply, 0);
    return g_variant_n_children(jobs);
}

static void test_jobs_of_others_do_not_exist(void)
{
    static const char *const CALLS[][2] = {
        {"Wait", "(@u 0,)"}, {"Describe", "()"}, {"ReadOutput", "('stdout', @t 0, @u 9)"},
        {"Cancel", "()"},    {"Withdraw", "()"}, {"Deny", "('',)"},
        {"Ask", "()"},
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'id'")));
    g_autofree char *tree = pbt_shell_output("bob", "busctl tree " PBT_BUS_NAME);

    for (gsize i = 0; i < G_N_ELEMENTS(CALLS); i++)
        g_free(pbt_call_fails(bob, job, CALLS[i][0],
                              g_variant_parse(NULL, CALLS[i][1], NULL, NULL, NULL), "NotFound"));
    pbt_assert_lacks(tree, job);
    g_assert_cmpuint(count_listed(bob, "ListJobs", NULL), ==, 0);
    g_assert_cmpuint(count_listed(bob, "WaitPending", g_variant_new_parsed("([@o '/some/job'],)")),
                     ==, 0);
    g_assert_cmpuint(count_listed(alice, "ListJobs", NULL), ==, 1);
    g_assert_cmpuint(count_listed(root, "ListJobs", NULL), ==, 1);

    g_autoptr(JsonObject) untouched = pbt_result(alice, job);
    pbt_assert_json(untouched, "{'state':'pending'}");
    pbt_rule("if (id === 'review-jobs' && subject.user === 'bob') return YES;");
    g_assert_cmpuint(count_listed(bob, "ListJobs", NULL), ==, 1);
}

static void test_eight_jobs_may_wait_for_a_person(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("if (id === 'run-as-self') return YES;");
    for (int i = 0; i < 8; i++)
        g_free(pbt_submit(alice, AS_ROOT(RUN("'id'"))));
    g_free(pbt_refused("alice", "Busy", AS_ROOT(RUN("'id'"))));
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    g_free(pbt_submit(bob, AS_ROOT(RUN("'id'"))));
}

static void test_a_user_has_sixty_four_unfinished_jobs(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    for (int i = 0; i < 64; i++)
        g_free(pbt_submit(alice, RUN("'sleep','4201'")));
    g_free(pbt_refused("alice", "Busy", RUN("'true'")));
    pbt_assert_outcome("bob", RUN("'true'"), "{'state':'succeeded'}");

    PBT_WAIT_UNTIL(pbt_count_processes("/usr/bin/sleep 4201") == 64);
    pbt_shell("alice", "pkill --full --exact '/usr/bin/sleep 4201'");
    PBT_WAIT_UNTIL(pbt_count_records(NULL, "finished") == 65);
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
}

static void test_the_broker_has_a_limit_in_all(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_allow_all();
    pbt_configure("MaxJobsPerUser=2\nMaxPendingPerUser=2\nMaxJobs=3");
    g_free(pbt_submit(alice, GATE));
    g_free(pbt_submit(alice, GATE));
    g_free(pbt_submit(bob, GATE));
    g_free(pbt_refused("admin", "Busy", RUN("'true'")));
}

/* GDBus reads all the time, so a client that does not is made with sd-bus. */
static sd_bus *connect_deaf_alice(void)
{
    sd_bus *bus = NULL;
    const char *name;

    g_assert_no_errno(seteuid(1000));
    g_assert_cmpint(sd_bus_open_system(&bus), >=, 0);
    g_assert_cmpint(sd_bus_get_unique_name(bus, &name), >=, 0);
    g_assert_no_errno(seteuid(0));
    return bus;
}

static void disconnect(gpointer bus)
{
    sd_bus_close_unref(bus);
}

static void send_without_reading(sd_bus *bus, int count, const char *job, const char *method,
                                 const char *types, ...)
{
    g_autofree char *path = g_strconcat(PBT_BUS_PATH, job ? "/jobs/" : NULL, job, NULL);

    for (int i = 0; i < count; i++) {
        sd_bus_message *call = NULL;
        va_list arguments;
        guint64 cookie;

        sd_bus_message_new_method_call(bus, &call, PBT_BUS_NAME, path,
                                       job ? "org.planbroker.Job1" : PBT_BUS_NAME, method);
        va_start(arguments, types);
        sd_bus_message_appendv(call, types, arguments);
        va_end(arguments);
        g_assert_cmpint(sd_bus_send(bus, call, &cookie), >=, 0);
        sd_bus_message_unref(call);
        g_assert_cmpint(sd_bus_flush(bus), >=, 0);
    }
}

/* Each connection asks for so many MiB, which fill its socket, and then for pipes. dbus-daemon
 * charges the broker for all that is left undelivered. */
static void assert_bob_is_served(int connections, int mebibytes, int streams)
{
    g_autofree char *request = pbt_json(RUN("'true'"));
    g_autoptr(GPtrArray) deaf = g_ptr_array_new_with_free_func(disconnect);

    pbt_allow_all();
    g_autoptr(JsonObject) loud = pbt_execute("alice", RUN("'head','-c','1M','/dev/zero'"));
    for (int i = 1; i <= connections; i++) {
        sd_bus *bus = connect_deaf_alice();

        g_ptr_array_add(deaf, bus);
        send_without_reading(bus, mebibytes, pbt_string(loud, "job"), "ReadOutput", "stu", "stdout",
                             (guint64)0, 1 << 20);
        send_without_reading(bus, streams, NULL, "Stream", "s", request);
        PBT_WAIT_UNTIL((int)pbt_count_records(NULL, "finished") == 1 + i * streams);
    }

    g_autoptr(PbtProcess) bob = pbt_planctl("bob", "run", "--root", "--", "id", "-u");
    pbt_assert_status(bob, 0);
    g_assert_cmpstr(bob->out, ==, "0\n");
}

static void test_unread_replies_hold_up_nobody_else(void)
{
    assert_bob_is_served(2, 100, 1);
}

static void test_unread_descriptors_hold_up_nobody_else(void)
{
    assert_bob_is_served(2, 1, 30);
}

static void test_a_caller_cannot_pass_descriptors(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GUnixFDList) fds = g_unix_fd_list_new();
    g_autoptr(GError) error = NULL;

    g_unix_fd_list_append(fds, STDIN_FILENO, NULL);
    g_autoptr(GVariant) reply = g_dbus_connection_call_with_unix_fd_list_sync(
        pbt_client_connection(alice), PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME, "ListJobs", NULL,
        NULL, G_DBUS_CALL_FLAGS_NONE, -1, fds, NULL, NULL, &error);

    g_assert_null(reply);
    pbt_assert_contains(error->message, "AccessDenied");
}

static void test_a_requester_cannot_signal_what_supervises_its_step(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", SH("kill -STOP $PPID 2>/dev/null || echo refused"),
                       "{'stdout':'refused\\n'}");
}

static void keep_reply(GObject *bus, GAsyncResult *result, gpointer reply)
{
    *(GDBusMessage **)reply =
        g_dbus_connection_send_message_with_reply_finish(G_DBUS_CONNECTION(bus), result, NULL);
}

/* The bus lets a caller await only 128 replies, so the calls before the last want none. */
static void test_a_call_too_many_from_a_new_connection_gets_an_error(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GDBusMessage) last =
        g_dbus_message_new_method_call(PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME, "ListJobs");
    g_autoptr(GDBusMessage) reply = NULL;
    GDBusConnection *bus = pbt_client_connection(alice);

    pbt_shell("root", "systemctl start planbroker; systemctl kill --signal=STOP planbroker");
    for (int i = 0; i < 128; i++)
        g_dbus_connection_call(bus, PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME, "GetEscalator", NULL,
                               NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
    g_dbus_connection_send_message_with_reply(bus, last, G_DBUS_SEND_MESSAGE_FLAGS_NONE, G_MAXINT,
                                              NULL, NULL, keep_reply, &reply);
    /* Once the bus has answered this, it has passed all of them on. */
    g_variant_unref(g_dbus_connection_call_sync(
        bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "GetId", NULL,
        NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL));
    pbt_shell("root", "systemctl kill --signal=CONT planbroker");
    PBT_WAIT_UNTIL((g_main_context_iteration(NULL, FALSE), reply != NULL));

    g_assert_cmpstr(g_dbus_message_get_error_name(reply), ==, "org.planbroker.Error.Busy");
    g_assert_cmpuint(count_listed(alice, "ListJobs", NULL), ==, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/users/jobs-of-others-do-not-exist", test_jobs_of_others_do_not_exist);
    pbt_add("/users/eight-jobs-may-wait-for-a-person", test_eight_jobs_may_wait_for_a_person);
    pbt_add("/users/a-user-has-sixty-four-unfinished-jobs",
            test_a_user_has_sixty_four_unfinished_jobs);
    pbt_add("/users/the-broker-has-a-limit-in-all", test_the_broker_has_a_limit_in_all);
    pbt_add("/users/unread-replies-hold-up-nobody-else", test_unread_replies_hold_up_nobody_else);
    pbt_add("/users/unread-descriptors-hold-up-nobody-else",
            test_unread_descriptors_hold_up_nobody_else);
    pbt_add("/users/a-caller-cannot-pass-descriptors", test_a_caller_cannot_pass_descriptors);
    pbt_add("/users/a-requester-cannot-signal-what-supervises-its-step",
            test_a_requester_cannot_signal_what_supervises_its_step);
    pbt_add("/users/a-call-too-many-from-a-new-connection-gets-an-error",
            test_a_call_too_many_from_a_new_connection_gets_an_error);
    return g_test_run();
}
