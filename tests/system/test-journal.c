/* What the journal learns of a job. */
#include "harness.h"

#include <signal.h>

#define MARK AS_ROOT(RUN("'touch','/srv/test/mark'"))

static void assert_records(const char *job, const char *event, const char *pattern)
{
    g_autoptr(JsonObject) holder = json_object_new();

    json_object_set_array_member(holder, "records", pbt_journal(job, event));
    pbt_assert_json(holder, "{'records':[%s]}", pattern);
}

static char *field_of(const char *job, const char *event, const char *name)
{
    g_autoptr(JsonArray) records = pbt_journal(job, event);

    g_assert_cmpuint(json_array_get_length(records), ==, 1);
    return g_strdup(pbt_string(json_array_get_object_element(records, 0), name));
}

static void test_a_job_tells_its_whole_story(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autofree char *job =
        pbt_submit(alice, "{'reason':'why','label':'who','plan':" AS_ROOT(
                              TO_FILE("/srv/test/out", RUN("'ls','/no such'"))) "}");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") > 0);
    assert_records(job, NULL,
                   "{'PLANBROKER_EVENT':'requested','PLANBROKER_REASON':'why',"
                   "'PLANBROKER_LABEL':'who'},"
                   "{'PLANBROKER_EVENT':'decided','PLANBROKER_AUTHORIZED_BY':'rule'},"
                   "{'PLANBROKER_EVENT':'file-opened','PLANBROKER_USER':'root'},"
                   "{'PLANBROKER_EVENT':'step-started','PLANBROKER_STEP':'1',"
                   "'PLANBROKER_USER':'root','PLANBROKER_PROGRAM':'/usr/bin/ls'},"
                   "{'PLANBROKER_EVENT':'step-finished','PLANBROKER_STATE':'exited',"
                   "'PLANBROKER_EXIT_CODE':'2'},"
                   "{'PLANBROKER_EVENT':'finished','PLANBROKER_STATE':'failed',"
                   "'PLANBROKER_EXIT_CODE':'2'}");

    g_autoptr(JsonArray) records = pbt_journal(job, NULL);
    for (guint i = 0; i < json_array_get_length(records); i++) {
        JsonObject *record = json_array_get_object_element(records, i);

        pbt_assert_json(record,
                        "{'PLANBROKER_DIGEST':'%s','PLANBROKER_REQUESTER_UID':'1000',"
                        "'PLANBROKER_REQUESTER_PID':'%d'}",
                        pbt_string(result, "digest"), pbt_client_pid(alice));
        pbt_assert_contains(pbt_string(record, "MESSAGE"), job);
        pbt_shell("root", "journalctl --dump-catalog %s | grep planbroker",
                  pbt_string(record, "MESSAGE_ID"));
    }
    g_autofree char *argv = field_of(job, "step-started", "PLANBROKER_ARGV");
    g_autofree char *escalator = field_of(job, "step-started", "PLANBROKER_ESCALATOR");
    g_assert_true(g_regex_match_simple("^\\[\"(/usr/bin/)?ls\", ?\"/no such\"]$", argv, 0, 0));
    g_assert_cmpstr(escalator, ==, pbt_escalator());
}

static void test_the_escalator_logs_the_literal_command(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_USER("postgres", RUN("'echo','traceable'")), "{'exit_code':0}");
    g_autofree char *log =
        pbt_shell_output("root", "journalctl --sync; journalctl -o cat -t %s", pbt_escalator());

    pbt_assert_contains(log, "--user postgres -- /usr/bin/echo traceable");
}

static void test_refusals_are_recorded(void)
{
    pbt_rule("return NO;");
    g_free(pbt_refused("bob", "InvalidRequest", "{'op':'rum'}"));
    assert_records(NULL, "rejected", "{'PLANBROKER_REQUESTER_UID':'1001'}");

    g_autoptr(JsonObject) denied = pbt_execute("alice", MARK);
    assert_records(pbt_string(denied, "job"), NULL,
                   "{'PLANBROKER_EVENT':'requested'},{'PLANBROKER_EVENT':'decided'},"
                   "{'PLANBROKER_STATE':'denied','PLANBROKER_ERROR':'policy-denied'}");
}

static void test_the_approver_is_recorded(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, MARK);

    pbt_approve(job);
    json_object_unref(pbt_wait(alice, job));
    assert_records(job, "decided", "{'PLANBROKER_AUTHORIZED_BY':'human'}");
    g_autofree char *approver = field_of(job, "decided", "PLANBROKER_APPROVER");
    pbt_assert_contains(approver, "root");
}

static char *recorded_plan(const char *request)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", request);

    pbt_assert_json(result, "{'state':'succeeded'}");
    return field_of(pbt_string(result, "job"), "requested", "PLANBROKER_PLAN");
}

static void test_input_text_is_recorded_only_on_request(void)
{
    static const char REQUEST[] = FROM_TEXT("hunter2", AS_ROOT(RUN("'wc'")));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, "hunter2", -1);

    pbt_allow_all();
    g_autofree char *hashed = recorded_plan(REQUEST);
    g_autofree char *everything = pbt_shell_output("root", "journalctl --all -o json");
    pbt_assert_contains(hashed, "(7 bytes, hmac-sha256:");
    pbt_assert_lacks(everything, hash);
    pbt_assert_lacks(everything, "hunter2");

    pbt_configure("AuditText=true");
    g_autofree char *whole = recorded_plan(REQUEST);
    pbt_assert_contains(whole, "hunter2");
}

static void test_a_long_plan_is_not_clipped(void)
{
    g_autofree char *word = g_strnfill(100000, 'w');
    g_autofree char *request =
        g_strdup_printf(RUN("'true','%s','%s','%s','end'"), word, word, word);

    pbt_allow_all();
    g_autofree char *plan = recorded_plan(request);
    g_assert_cmpuint(strlen(plan), >, 300000);
    pbt_assert_contains(plan, "end");
}

static void test_a_requester_cannot_forge_a_record(void)
{
    pbt_allow_all();
    g_autoptr(JsonObject) result = pbt_execute(
        "alice", "{'reason':'x\\nPLANBROKER_APPROVER=admin\\n\\u001b[2J','label':'\\r\\u202e',"
                 "'plan':" RUN("'true','\\nPLANBROKER_APPROVER=admin'") "}");
    g_autoptr(JsonArray) records = pbt_journal(pbt_string(result, "job"), NULL);

    g_assert_cmpuint(json_array_get_length(records), ==, 5);
    for (guint i = 0; i < json_array_get_length(records); i++) {
        JsonObject *record = json_array_get_object_element(records, i);
        g_autoptr(GList) values = json_object_get_values(record);

        pbt_assert_json(record, "{'PLANBROKER_APPROVER':null}");
        pbt_assert_lacks(pbt_string(record, "MESSAGE"), "\nPLANBROKER");
        for (GList *value = values; value; value = value->next)
            g_assert_false(
                g_regex_match_simple("[\\e\\r\\x{202e}]", json_node_get_string(value->data), 0, 0));
    }
}

static JsonObject *finish_without_journal(PbtClient *client, const char *job)
{
    pbt_shell("root", "systemctl stop systemd-journald{,-dev-log,-audit}.socket systemd-journald");
    pbt_open_gate();
    JsonObject *result = pbt_wait(client, job);
    pbt_shell("root", "systemctl start systemd-journald{,-dev-log}.socket systemd-journald");
    return result;
}

static void test_no_step_starts_without_the_journal(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE "," MARK));
    g_autoptr(JsonObject) result = finish_without_journal(alice, job);

    pbt_assert_json(result, "{'exit_code':125,'error':{'code':'audit-failed'}}");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

static void test_a_flood_from_a_step_costs_no_record(void)
{
    pbt_allow_all();
    g_autoptr(JsonObject) result = pbt_execute(
        "alice", SEQ(PIPE(RUN("'seq','70000'") "," RUN("'systemd-cat','-p','info'")) "," MARK));

    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_cmpuint(pbt_count_records(pbt_string(result, "job"), "step-started"), ==, 3);
    g_assert_cmpuint(pbt_count_records(pbt_string(result, "job"), "finished"), ==, 1);
}

static void test_a_crash_leaves_a_last_record(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (action.lookup('user') === 'root') return YES;");
    g_autofree char *pending = pbt_submit(alice, RUN("'true'"));
    g_autofree char *running = pbt_submit(alice, SEQ(AS_ROOT(GATE) "," MARK));

    pbt_wait_at_gate();
    pbt_daemon_kill();
    /* No call wakes the daemon: systemd restarts it. */
    PBT_WAIT_UNTIL(pbt_count_records(NULL, "finished") == 2);
    assert_records(running, "finished", "{'PLANBROKER_STATE':'interrupted'}");
    assert_records(pending, "finished", "{'PLANBROKER_STATE':'interrupted'}");

    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") == 0);
    g_autoptr(JsonObject) result = pbt_result(alice, running);
    pbt_assert_json(result, "{'state':'interrupted','steps':[{'state':'unknown'},{}]}");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

static void test_no_file_is_opened_without_the_journal(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("root", "/srv/test/kept", 0644, "old\n");
    g_autofree char *job =
        pbt_run_to_gate(alice, AS_ROOT(SEQ(GATE "," TO_FILE("/srv/test/kept", RUN("'id'")))));
    g_autoptr(JsonObject) result = finish_without_journal(alice, job);

    pbt_assert_json(result, "{'exit_code':125,'error':{'code':'audit-failed'}}");
    pbt_assert_file("/srv/test/kept", "old\n");
}

static void test_an_open_that_fails_gets_a_second_record(void)
{
    pbt_allow_all();
    g_autoptr(JsonObject) result = pbt_execute("alice", TO_FILE("/etc/passwd", RUN("'id'")));
    const char *job = pbt_string(result, "job");

    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") > 0);
    assert_records(job, "file-opened",
                   "{'PLANBROKER_ERROR':null},{'PLANBROKER_ERROR':'cannot open /etc/passwd as "
                   "alice: Permission denied'}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/journal/a-job-tells-its-whole-story",
                               test_a_job_tells_its_whole_story);
    pbt_add_for_each_escalator("/journal/the-escalator-logs-the-literal-command",
                               test_the_escalator_logs_the_literal_command);
    pbt_add("/journal/refusals-are-recorded", test_refusals_are_recorded);
    pbt_add("/journal/the-approver-is-recorded", test_the_approver_is_recorded);
    pbt_add("/journal/input-text-is-recorded-only-on-request",
            test_input_text_is_recorded_only_on_request);
    pbt_add("/journal/a-long-plan-is-not-clipped", test_a_long_plan_is_not_clipped);
    pbt_add("/journal/a-requester-cannot-forge-a-record", test_a_requester_cannot_forge_a_record);
    pbt_add("/journal/no-step-starts-without-the-journal", test_no_step_starts_without_the_journal);
    pbt_add("/journal/a-flood-from-a-step-costs-no-record",
            test_a_flood_from_a_step_costs_no_record);
    pbt_add("/journal/a-crash-leaves-a-last-record", test_a_crash_leaves_a_last_record);
    pbt_add("/journal/no-file-is-opened-without-the-journal",
            test_no_file_is_opened_without_the_journal);
    pbt_add("/journal/an-open-that-fails-gets-a-second-record",
            test_an_open_that_fails_gets_a_second_record);
    return g_test_run();
}
