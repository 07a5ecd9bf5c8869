/* The diff that an approver sees, and what happens when the file moves on. */
#include "changing.h"

#include <string.h>

#define LINES_WITH(seventh)                                                                        \
    "1\\n2\\n3\\n4\\n5\\n6\\n" seventh                                                             \
    "\\n8\\n9\\n10\\n11\\n12\\n13\\n14\\n15\\n16\\n17\\n18\\n19\\n20\\n"
#define NEW_CONF AS_ROOT(REPLACE(CONF, LINES_WITH("seven")))

static char *show(const char *script)
{
    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "--cwd", PBT_SCRATCH, "-c", script);

    pbt_assert_status(check, 0);
    return g_strdup(check->out);
}

static void test_only_what_changes_is_shown(void)
{
    make_files();
    g_autoptr(JsonObject) preview = pbt_check("alice", NEW_CONF);

    pbt_assert_contains(pbt_string(preview, "text"),
                        "     (changes) " CONF "\n     @@ -4,7 +4,7 @@\n     | 4\n     | 5\n"
                        "     | 6\n     - 7\n     + seven\n     | 8\n     | 9\n     | 10\n(seal");
}

static void test_each_way_to_give_a_text_has_one(void)
{
    static const char *const CASES[][2] = {
        {"sudo tee app.conf >/dev/null <<EOF\nnew\nEOF", "- 20\n"},
        {"cat <<EOF | sudo tee -a app.conf\nnew\nEOF", "| 20\n"},
        {"sudo cat <<EOF | sudo tee -a app.conf\nnew\nEOF", "| 20\n"},
        {"echo new | sudo tee --append " CONF, "| 20\n"},
        {"printf '%s\\n' old new | sudo tee app.conf", "- 20\n"},
        {"{ echo old; echo new; } | sudo tee -a app.conf", "| 20\n"},
        {"sudo tee -a app.conf <<<new", "| 20\n"},
        {"sudo sh -c 'echo new >>app.conf'", "| 20\n"},
        {"sudo bash -c 'cat >app.conf <<EOF\nnew\nEOF'", "- 20\n"},
        {"sudo cp app.conf app.conf.old && echo new | sudo tee -a app.conf", "| 20\n"},
    };

    make_files();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *shown = show(CASES[i][0]);

        pbt_assert_contains(shown, "(changes) " CONF);
        pbt_assert_contains(shown, CASES[i][1]);
        pbt_assert_contains(shown, "+ new\n");
        pbt_assert_lacks(shown, "| new\n");
    }
}

static void test_no_diff_rests_on_a_guess(void)
{
    static const char *const SCRIPTS[] = {
        "date | sudo tee app.conf",
        "cat -s <<EOF | sudo tee -a app.conf\nnew\nEOF",
        "x=$(cat app.conf); echo \"$x\" | sudo tee app.conf",
        "sudo sed -i 1d app.conf; echo new | sudo tee -a app.conf",
        "echo new | sudo tee absent",
        "echo new | sudo tee binary",
        "echo new | sudo ./tee app.conf",
    };

    make_files();
    pbt_shell("root", "cd " PBT_SCRATCH "; printf 'a\\0b' >binary; cp /bin/true tee");
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *shown = show(SCRIPTS[i]);

        pbt_assert_lacks(shown, "(changes)");
    }
}

/* Otherwise the requester could hide lines from the approver by putting them there first. */
static void test_a_text_that_matters_elsewhere_stays_whole(void)
{
    static const char *const SCRIPTS[] = {
        "sudo tee -a app.conf <<<new | sudo sh",
        "sudo tee -a app.conf absent <<<new",
        "sudo tee -a alices <<<new",
    };

    make_files();
    pbt_write("alice", PBT_SCRATCH "/alices", 0644, "old\n");
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *shown = show(SCRIPTS[i]);

        pbt_assert_contains(shown, "| new\n");
        pbt_assert_contains(shown, "+ new\n");
    }
}

static void test_a_private_file_leaves_no_trace(void)
{
    static const char *const HIDING[] = {
        "chmod 600 box/file",
        "chmod 604 box/file",
        "setfacl -m u:bob:- box/file",
        "chmod 750 box",
        "chown planbroker box/file; chmod 600 box/file",
        "mv box/file real; chown alice box; ln -s ../real box/file",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(HIDING); i++) {
        g_autoptr(JsonObject) first = NULL;

        for (int content = 0; content < 2; content++) {
            pbt_shell("root", "cd " PBT_SCRATCH "; rm -rf box; mkdir box; echo old%d >box/file; %s",
                      content, HIDING[i]);
            g_autoptr(JsonObject) preview =
                pbt_check("alice", AS_ROOT(REPLACE(PBT_SCRATCH "/box/file", "old0\\n")));

            pbt_assert_contains(pbt_string(preview, "text"), "| old0\n");
            first = first ? first : json_object_ref(preview);
            g_assert_cmpstr(pbt_string(preview, "digest"), ==, pbt_string(first, "digest"));
        }
    }
}

static void test_the_console_has_it_in_colour(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    pbt_shell("root", "sed -i '6s/.*/\\x1b[2J/' " CONF);
    g_autofree char *job = pbt_submit(alice, NEW_CONF);
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve", job));

    answer_at(console, job, "y\n");
    pbt_assert_contains(console->out, "\033[0;1;31m-\033[0m \033[0;1;31m7\033[0m\n");
    pbt_assert_contains(console->out, "\033[0;32mseven\033[0m\n");
    pbt_assert_lacks(console->out, "\033[2J");
    assert_success(job);
}

static void test_a_file_that_has_changed_asks_again(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_autofree char *job = pbt_submit(alice, SEQ(GATE, NEW_CONF));
    pbt_approve(job);
    pbt_wait_at_gate();
    for (int question = 2; question <= 3; question++) {
        pbt_shell("root", "echo added%d >>" CONF, question);
        if (question == 2)
            pbt_open_gate();
        else
            pbt_approve(job);
        PBT_WAIT_UNTIL(has_question(alice, job, question));
        pbt_shell("root", "grep -x 7 " CONF "; planctl show %s | grep -e '- added%d'", job,
                  question);
    }
    pbt_approve(job);
    assert_success(job);
    pbt_shell("root", "grep -x seven " CONF " && ! grep added " CONF);
}

static void test_the_old_answer_does_not_open_a_changed_file(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_autofree char *job =
        pbt_submit(alice, AS_ROOT(TO_FILE(CONF, "{'op':'print','text':'new\\n'}")));
    json_object_unref(pbt_wait_for_approval(alice, job, "console"));
    pbt_write("root", CONF, 0644, "a colleague's work\n");
    pbt_approve(job);
    PBT_WAIT_UNTIL(has_question(alice, job, 2));
    pbt_shell("root", "planctl deny %s", job);

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'failed','error':{'code':'later-refused'}}");
    pbt_assert_contains(pbt_string(result, "error.message"), "whose diff was out of date");
    pbt_assert_file(CONF, "a colleague's work\n");
}

static void test_an_append_to_a_busy_file_gets_through(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("root", CONF, 0644, "1\n");
    g_autofree char *job =
        pbt_submit(alice, AS_ROOT(FROM_TEXT("mark\\n", RUN("'tee','-a','" CONF "'"))));
    json_object_unref(pbt_wait_for_approval(alice, job, "console"));
    pbt_shell("root", "echo 2 >>" CONF);
    pbt_approve(job);
    PBT_WAIT_UNTIL(has_question(alice, job, 2));
    pbt_shell("root", "echo 3 >>" CONF);
    pbt_approve(job);
    assert_success(job);
    pbt_assert_file(CONF, "1\n2\n3\nmark\n");
}

static void test_what_nobody_saw_holds_nothing_up(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE, NEW_CONF));
    pbt_shell("root", "echo added >>" CONF);
    pbt_open_gate();
    assert_success(job);
    g_assert_cmpuint(pbt_count_records(job, "filled"), ==, 0);
}

static void test_a_dialog_has_the_diff_or_else_the_text(void)
{
    static const char *const CASES[][2] = {{NEW_CONF, "- 7\n+ seven\n"},
                                           {AS_ROOT(REPLACE(CONF, "short\\n")), "> short\n"}};

    make_files();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(PbtClient) alice = pbt_client_new("alice");
        g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
        g_autofree char *job = pbt_submit(alice, "%s", CASES[i][0]);

        pbt_expect(agent, CASES[i][1]);
        pbt_type_password(agent, "admin");
        assert_success(job);
    }
}

static void test_one_request_has_one_budget(void)
{
    static const char *const FILLS[] = {"seq 12000", "head -c 600000 /dev/zero | tr '\\0' a"};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(FILLS); i++) {
        pbt_shell("root", "cd " PBT_SCRATCH "; %s >app.conf; cp app.conf b; cp app.conf c",
                  FILLS[i]);
        g_autofree char *job = change("sudo rm c");
        g_autoptr(JsonObject) two = pbt_check(
            "alice",
            AS_ROOT(SEQ(REPLACE(CONF, "first\\n"), REPLACE(PBT_SCRATCH "/b", "second\\n"))));
        g_autoptr(JsonObject) mixed =
            pbt_check("alice", AS_ROOT(SEQ(REPLACE(CONF, "first\\n"), UNDO("%s"))), job);

        g_assert_nonnull(strstr(pbt_string(two, "text"), "+ first\n"));
        g_assert_nonnull(strstr(pbt_string(two, "text"), "| second\n"));
        g_assert_nonnull(strstr(pbt_string(mixed, "text"), "content too large to show"));
    }
}

static void test_a_file_that_has_grown_gets_no_larger_diff(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    make_files();
    g_autofree char *job = pbt_submit(alice, NEW_CONF);
    json_object_unref(pbt_wait_for_approval(alice, job, "console"));
    pbt_shell("root", "seq 30000 >" CONF);
    pbt_approve(job);
    PBT_WAIT_UNTIL(has_question(alice, job, 2));
    pbt_shell("root", "planctl show %s | grep -F '(no diff) " CONF "'", job);
    pbt_approve(job);
    assert_success(job);
}

#define ECHO_NEW RUN("'echo','new'")
#define APPEND RUN("'tee','-a','" CONF "'")

/* She can write more into its output, through /proc. */
static void test_none_vouches_for_the_requesters_process(void)
{
    static const struct {
        const char *request;
        gboolean has_diff;
    } CASES[] = {
        {PIPE(ECHO_NEW, AS_ROOT(APPEND)), FALSE},
        {PIPE(FROM_TEXT("new\\n", RUN("'cat'")), AS_ROOT(APPEND)), FALSE},
        {PIPE(SEQ(AS_USER("postgres", ECHO_NEW), AS_ROOT(ECHO_NEW)), AS_ROOT(APPEND)), FALSE},
        {PIPE(SEQ(ECHO_NEW, AS_USER("postgres", ECHO_NEW)), AS_USER("postgres", APPEND)), FALSE},
        {AS_ROOT(TO_FILE(CONF, AS_SELF(ECHO_NEW))), FALSE},
        {AS_ROOT(PIPE(ECHO_NEW, APPEND)), TRUE},
        {PIPE(AS_ROOT(ECHO_NEW), AS_USER("postgres", APPEND)), TRUE},
        {AS_USER("postgres", PIPE(ECHO_NEW, APPEND)), TRUE},
        {TO_FILE(CONF, ECHO_NEW), TRUE},
    };

    make_files();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(JsonObject) preview = pbt_check("alice", "%s", CASES[i].request);

        pbt_assert_contains_at(G_STRLOC, pbt_string(preview, "text"), "(changes)",
                               CASES[i].has_diff);
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/diffs/only-what-changes-is-shown", test_only_what_changes_is_shown);
    pbt_add("/diffs/each-way-to-give-a-text-has-one", test_each_way_to_give_a_text_has_one);
    pbt_add("/diffs/no-diff-rests-on-a-guess", test_no_diff_rests_on_a_guess);
    pbt_add("/diffs/a-text-that-matters-elsewhere-stays-whole",
            test_a_text_that_matters_elsewhere_stays_whole);
    pbt_add("/diffs/a-private-file-leaves-no-trace", test_a_private_file_leaves_no_trace);
    pbt_add("/diffs/the-console-has-it-in-colour", test_the_console_has_it_in_colour);
    pbt_add("/diffs/a-file-that-has-changed-asks-again", test_a_file_that_has_changed_asks_again);
    pbt_add("/diffs/the-old-answer-does-not-open-a-changed-file",
            test_the_old_answer_does_not_open_a_changed_file);
    pbt_add("/diffs/an-append-to-a-busy-file-gets-through",
            test_an_append_to_a_busy_file_gets_through);
    pbt_add("/diffs/what-nobody-saw-holds-nothing-up", test_what_nobody_saw_holds_nothing_up);
    pbt_add("/diffs/a-dialog-has-the-diff-or-else-the-text",
            test_a_dialog_has_the_diff_or_else_the_text);
    pbt_add("/diffs/one-request-has-one-budget", test_one_request_has_one_budget);
    pbt_add("/diffs/a-file-that-has-grown-gets-no-larger-diff",
            test_a_file_that_has_grown_gets_no_larger_diff);
    pbt_add("/diffs/none-vouches-for-the-requesters-process",
            test_none_vouches_for_the_requesters_process);
    return g_test_run();
}
