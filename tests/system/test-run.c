/* planctl run and check: what they make of their input, and how they pass on output and signals. */
#include "client.h"

#include <signal.h>

static void test_streams_and_status_are_the_plans_own(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "--root", "--", "sh", "-c", "id -u; pwd; echo no >&2; exit 7");

    pbt_assert_status(run, 7);
    g_assert_cmpstr(run->out, ==, "0\n/home/alice\n");
    g_assert_cmpstr(run->err, ==, "no\n");
}

static void test_output_is_live(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "--", "sh", "-c", GATED));

    pbt_expect(run, "before\n");
    pbt_open_gate();
    g_assert_cmpint(pbt_finish(run), ==, 0);
    g_assert_cmpstr(run->out, ==, "before\nafter\n");
}

static void test_binary_data_passes_through_unchanged(void)
{
    pbt_allow_all();
    pbt_configure("MaxOutputBytes=1M");
    pbt_shell("alice", "set -eo pipefail; head -c 20M /dev/urandom >in;"
                       "planctl run --root --stdin -- cat <in >out; cmp in out;"
                       "cat in | planctl run --stdin -- cat | cmp - in;"
                       "planctl run -- cat in >>out; cat in in | cmp - out");
}

/* The output fills the pipes on its way, and the last of them holds more than the store keeps. */
static void test_a_slow_reader_gets_what_the_store_drops(void)
{
    pbt_allow_all();
    pbt_configure("MaxOutputBytes=16K");
    pbt_shell("alice", "set -o pipefail; head -c 180K /dev/urandom >in;"
                       "planctl run -- cat in | {"
                       "    until planctl jobs | grep succeeded >/dev/null; do sleep 0.05; done;"
                       "    cmp - in; }");
}

/* A long stream has larger pipes, and a second batch under way when its reader stalls. One of these
 * lengths ends with all of them full. */
static void test_a_stalled_reader_gets_all_of_a_long_stream(void)
{
    pbt_allow_all();
    pbt_configure("MaxOutputBytes=16K");
    pbt_shell("alice",
              "set -eo pipefail; head -c 23M /dev/urandom >in;"
              "for size in $(seq 18432 256 23552); do"
              "    planctl run -- head -c ${size}K in |"
              "        { dd bs=1M count=16 iflag=fullblock status=none; sleep 0.2; cat; } |"
              "        cmp - <(head -c ${size}K in);"
              "done");
}

static void test_two_streams_share_one_file(void)
{
    pbt_allow_all();
    pbt_shell("alice", "planctl run -- sh -c 'for i in $(seq 2000); do echo out; echo err >&2; "
                       "done' >both 2>&1 && test $(wc -c <both) = 16000");
}

#define IN_TURNS "for i in $(seq 1 2 499); do echo $i; echo $((i + 1)) >&2; done"

static void test_two_streams_in_one_place_keep_their_order(void)
{
    g_autofree char *numbers = pbt_shell_output("alice", "seq 500");

    pbt_allow_all();
    g_autoptr(PbtProcess) terminal =
        pbt_start_on_terminal("alice", PLANCTL("run", "--", "sh", "-c", IN_TURNS));

    g_assert_cmpint(pbt_finish(terminal), ==, 0);
    g_assert_cmpstr(g_strchomp(terminal->out), ==, numbers);
    pbt_shell("alice", "planctl run --id k -- sh -c '" IN_TURNS "' 2>&1 | cmp - <(seq 500);"
                       "planctl logs $(planctl jobs --quiet | tail -n 1) | cmp - <(seq 500)");
    g_autoptr(PbtProcess) apart =
        pbt_planctl("alice", "run", "--id", "k", "--", "sh", "-c", IN_TURNS);

    pbt_assert_status(apart, 0);
    g_assert_cmpstr(g_strchomp(apart->out), ==, numbers);
    pbt_assert_contains(apart->err, "its stderr is within stdout");
}

static void test_json_and_dev_null_leave_the_streams_apart(void)
{
    pbt_allow_all();
    g_autofree char *json = pbt_shell_output(
        "alice", "planctl run --json --stdin -- sh -c 'echo out; echo err >&2' 2>&1 </dev/null");
    g_autoptr(JsonObject) printed = pbt_parse(json);

    pbt_assert_json(printed, "{'stdout':'out\\n','stderr':'err\\n','joined_output':null}");
    pbt_shell("alice", "planctl run -- sh -c 'echo out; echo err >&2' >/dev/null 2>&1");
    g_autofree char *job = newest_job("alice");
    g_autoptr(JsonObject) kept = result_of(job);

    pbt_assert_json(kept, "{'stdout':'out\\n','stderr':'err\\n'}");
}

static void test_input_is_left_alone_unless_asked_for(void)
{
    pbt_allow_all();
    g_autofree char *kept =
        pbt_shell_output("alice", "echo mine | { planctl run -- wc -c && cat; }");

    g_assert_cmpstr(kept, ==, "0\nmine");
    pbt_rule("return NO;");
    pbt_shell("alice", "echo mine | { ! planctl run --stdin -- cat && grep -q mine; }");
}

static void test_options_enclose_a_request_file(void)
{
    g_autofree char *request = pbt_json("{'reason':'old','pipeline':[['id','-un'],['rev']]}");

    pbt_allow_all();
    pbt_write("alice", "/home/alice/plan.json", 0600, request);
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "plan.json", "-u", "bob", "--cwd", "/tmp", "--json");
    g_autoptr(JsonObject) result = pbt_parse(run->out);
    g_autoptr(PbtProcess) check = pbt_run(
        "alice", request, PLANCTL("check", "--json", "--reason", "né", "--timeout", "010", "-"));
    g_autoptr(JsonObject) preview = pbt_parse(check->out);

    pbt_assert_json(result, "{'state':'succeeded','stdout':'bob\\n'}");
    pbt_assert_json(preview, "{'reason':'né','timeout':10}");
    pbt_assert_contains(pbt_string(preview, "text"), "/home/alice");
}

static void test_utf8_needs_no_locale(void)
{
    pbt_allow_all();
    g_autofree char *out =
        pbt_shell_output("alice", "env -i /usr/bin/planctl run --reason 'für' -- echo 'größe'");

    g_assert_cmpstr(out, ==, "größe");
}

static void test_own_programs_come_from_the_callers_path(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/bin/id", 0755, "#!/bin/sh\nexec inner\n");
    pbt_write("alice", "/home/alice/bin/inner", 0755, "#!/bin/sh\necho mine\n");
    g_autofree char *out = pbt_shell_output(
        "alice", "PATH=~/bin:$PATH; planctl run -- id -u && planctl run --root -- id -u");

    g_assert_cmpstr(out, ==, "mine\n0");
}

static void test_bad_input_is_refused_with_its_fix(void)
{
    static const struct {
        const char *command;
        const char *message;
    } CASES[] = {
        {"run", "exactly one of"},
        {"run --root id", "a command goes after \"--\""},
        {"run id -c true", "exactly one of"},
        {"run --rot -- id", "planctl run --help"},
        {"run --root -u bob -- id", "not both"},
        {"run --timeout 0 -- id", "--timeout takes a whole number"},
        {"run --timeout 5m -- id", "--timeout takes a whole number"},
        {"run --network -- id", "--network needs --sandbox"},
        {"run --memory lots -- id", "memory"},
        {"run --detach --stdin -- cat", "detached job cannot read"},
        {"run --stdin - </dev/null", "both the request and --stdin"},
        {"run -- touch $'\\xff'", "is not UTF-8"},
        {"run -u nosuch -- id", "nosuch"},
        {"run /dev/zero", "1 MiB"},
        {"run - < <(echo '{}' | iconv -t utf-16)", "UTF-16"},
        {"run --root - <<<'{\"op\":\"seq\",\"steps\":[{\"op\":\"rnu\"}]}'", " /steps/0/op"},
        {"run - <<<'[1]'", "object"},
        {"rnu", "planctl --help"},
        {"show", "ID is missing"},
        {"show ../x", "not a job's id"},
        {"wait a b", "one argument too many"},
        {"approve </dev/null", "terminal"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *line = g_strconcat("planctl ", CASES[i].command, NULL);
        g_autoptr(PbtProcess) run = pbt_run("alice", NULL, PBT_ARGV("bash", "-c", line));

        pbt_assert_status(run, 125);
        pbt_assert_contains(run->err, CASES[i].message);
        g_assert_cmpstr(run->out, ==, "");
    }
    pbt_shell("alice", "test -z \"$(planctl jobs --quiet)\"");
}

static void test_the_brokers_reasons_are_printed(void)
{
    g_autoptr(PbtProcess) unasked = pbt_planctl("alice", "run", "--no-ask", "--root", "--", "id");
    g_autofree char *missing = pbt_json(SEQ(RUN("'true'") "," RUN("'nosuch'")));

    pbt_allow_all();
    g_autoptr(PbtProcess) late = pbt_run("alice", missing, PLANCTL("run", "-"));
    g_autoptr(PbtProcess) slow =
        pbt_planctl("alice", "run", "--timeout", "1", "--", "sleep", "999");

    pbt_assert_status(unasked, 125);
    pbt_assert_contains(unasked->err, "approval-required");
    pbt_assert_status(late, 127);
    pbt_assert_contains(late->err, "step 2 did not start");
    pbt_assert_status(slow, 124);
    pbt_assert_contains(slow->err, "timed-out");
}

static void test_signals_cancel_and_wait_for_the_end(void)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM};
    g_autofree char *request = pbt_json(
        AS_ROOT(FINALLY(SH("echo started; exec sleep 4242"), SH("sleep 0.3; echo cleaned"))));

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        g_autoptr(PbtProcess) run = pbt_start("alice", request, PLANCTL("run", "-"));

        pbt_expect(run, "started");
        kill(run->pid, SIGNALS[i]);
        g_assert_cmpint(pbt_finish(run), ==, 130);
        g_assert_cmpstr(run->out, ==, "started\ncleaned\n");
        g_assert_cmpint(pbt_count_processes(".*sleep 4242"), ==, 0);
    }
}

static void test_a_closed_output_cancels(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_run("alice", NULL,
                PBT_ARGV("bash", "-o", "pipefail", "-c", "planctl run --root -- yes | head -n 1"));
    g_autofree char *job = newest_job("alice");

    pbt_assert_status(run, 141);
    g_assert_cmpstr(run->out, ==, "y\n");
    g_assert_cmpstr(run->err, ==, "");
    assert_state(job, "cancelled");
}

static void test_output_that_cannot_be_written_is_a_failure(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_run("alice", NULL, PBT_ARGV("sh", "-c", "planctl run -- echo x >/dev/full"));

    pbt_assert_status(run, 125);
    pbt_assert_contains(run->err, "planctl logs");
}

static void test_a_user_who_cannot_enter_the_directory_starts_there_as_under_sudo(void)
{
    g_autofree char *mixed = pbt_json(
        SEQ(RUN("'pwd'") "," AS_USER("postgres", SEQ(RUN("'pwd'") "," AS_SELF(RUN("'pwd'"))))));

    pbt_allow_all();
    g_autoptr(PbtProcess) kept = pbt_run("alice", mixed, PLANCTL("run", "-"));
    g_autoptr(PbtProcess) chosen =
        pbt_planctl("alice", "run", "-u", "postgres", "--cwd", "/home/alice", "--", "pwd");
    g_autofree char *open =
        pbt_shell_output("alice", "cd /usr && planctl run -u postgres -- pwd 2>&1");

    pbt_assert_status(kept, 0);
    g_assert_cmpstr(kept->out, ==, "/home/alice\n/home/alice\n/home/alice\n");
    g_assert_cmpstr(kept->err, ==, "");
    pbt_assert_status(chosen, 0);
    g_assert_cmpstr(chosen->out, ==, "/home/alice\n");
    g_assert_cmpstr(open, ==, "/usr");
}

static void test_a_sandbox_gets_the_directory_as_its_workspace(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/work/file", 0644, "inside\n");
    g_autofree char *out =
        pbt_shell_output("alice", "planctl run --sandbox work -- sh -c 'pwd; cat file'");
    g_autofree char *shown =
        pbt_shell_output("alice", "planctl check --json --sandbox work --network -- true");

    g_assert_cmpstr(out, ==, "/workspace\ninside");
    pbt_assert_contains(shown, "\"network\":true");
}

static void test_check_gives_policys_answer_for_each_step_and_file(void)
{
    g_autofree char *request = pbt_json(
        SEQ(RUN("'touch','ran'") "," AS_ROOT(TO_FILE(PBT_SCRATCH "/out", SH("echo opaque")))));

    pbt_rule("return id == 'run-as-self' ? YES : id == 'write-file' ? NO : ASK;");
    g_autoptr(PbtProcess) check = pbt_run("alice", request, PLANCTL("check", "-"));

    pbt_assert_status(check, 0);
    pbt_assert_contains(check->out, "1. [as alice] /usr/bin/touch ran");
    pbt_assert_contains(check->out, "allow  org.planbroker.run-as-self     step 1");
    pbt_assert_contains(check->out, "ask    org.planbroker.run-as-root     step 2");
    pbt_assert_contains(check->out, "ask    org.planbroker.run-opaque      step 2");
    pbt_assert_contains(check->out, "deny   org.planbroker.write-file      file /srv/test/out");
    pbt_assert_contains(check->out, "Policy denies this plan.");
    g_assert_false(pbt_exists("/home/alice/ran"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/run/streams-and-status-are-the-plans-own", test_streams_and_status_are_the_plans_own);
    pbt_add("/run/output-is-live", test_output_is_live);
    pbt_add("/run/binary-data-passes-through-unchanged", test_binary_data_passes_through_unchanged);
    pbt_add("/run/a-slow-reader-gets-what-the-store-drops",
            test_a_slow_reader_gets_what_the_store_drops);
    pbt_add("/run/a-stalled-reader-gets-all-of-a-long-stream",
            test_a_stalled_reader_gets_all_of_a_long_stream);
    pbt_add("/run/two-streams-share-one-file", test_two_streams_share_one_file);
    pbt_add("/run/two-streams-in-one-place-keep-their-order",
            test_two_streams_in_one_place_keep_their_order);
    pbt_add("/run/json-and-dev-null-leave-the-streams-apart",
            test_json_and_dev_null_leave_the_streams_apart);
    pbt_add("/run/input-is-left-alone-unless-asked-for", test_input_is_left_alone_unless_asked_for);
    pbt_add("/run/options-enclose-a-request-file", test_options_enclose_a_request_file);
    pbt_add("/run/utf8-needs-no-locale", test_utf8_needs_no_locale);
    pbt_add("/run/own-programs-come-from-the-callers-path",
            test_own_programs_come_from_the_callers_path);
    pbt_add("/run/bad-input-is-refused-with-its-fix", test_bad_input_is_refused_with_its_fix);
    pbt_add("/run/the-brokers-reasons-are-printed", test_the_brokers_reasons_are_printed);
    pbt_add("/run/signals-cancel-and-wait-for-the-end", test_signals_cancel_and_wait_for_the_end);
    pbt_add("/run/a-closed-output-cancels", test_a_closed_output_cancels);
    pbt_add("/run/output-that-cannot-be-written-is-a-failure",
            test_output_that_cannot_be_written_is_a_failure);
    pbt_add("/run/a-user-who-cannot-enter-the-directory-starts-there-as-under-sudo",
            test_a_user_who_cannot_enter_the_directory_starts_there_as_under_sudo);
    pbt_add("/run/a-sandbox-gets-the-directory-as-its-workspace",
            test_a_sandbox_gets_the_directory_as_its_workspace);
    pbt_add("/check/gives-policys-answer-for-each-step-and-file",
            test_check_gives_policys_answer_for_each_step_and_file);
    return g_test_run();
}
