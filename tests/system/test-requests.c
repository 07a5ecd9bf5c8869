/* Bad requests get a clear error, and nothing of them runs or is asked. */
#include "harness.h"

#define MARK "{\"op\":\"run\",\"argv\":[\"touch\",\"/home/alice/mark\"]}"
#define WITH(member) "{\"plan\":" MARK ",\n" member "}"

static void assert_rejected(PbtClient *client, const char *text, const char *name, const char *part)
{
    g_autofree char *message =
        pbt_call_fails(client, NULL, "Execute", g_variant_new("(s)", text), name);

    pbt_assert_contains(message, part);
    g_assert_cmpuint(strlen(message), <, 1000);
}

static void assert_nothing_happened(void)
{
    g_assert_false(pbt_exists("/home/alice/mark"));
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 0);
}

static void test_lenient_json_is_refused_with_its_place(void)
{
    static const char *const TEXTS[] = {
        WITH("\"plan\":" MARK),
        WITH("\"reason\":\"a\\u0000b\""),
        WITH("\"reason\":\"\\ud800\""),
        WITH("\"reason\":'single'"),
        WITH("/* comment */ \"ask\":true"),
        WITH("\"reason\":\"\\q\""),
        WITH("\"reason\":\"\\101\""),
        WITH("\"timeout\":0x10"),
        WITH("\"timeout\":010"),
        WITH("\"timeout\":18446744073709551617"),
        WITH("\"reason\":\"raw\ttab\""),
        WITH("\"ask\":true,"),
        "\nvar x=" MARK,
        MARK "\n" MARK,
        "\n",
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        assert_rejected(alice, TEXTS[i], "InvalidRequest", "line 2, column");
    assert_nothing_happened();
}

static void test_one_bad_node_spoils_the_plan(void)
{
    static const char *const NODES[][2] = {
        {"{'op':'rnu','argv':['id']}", "run"},
        {"{'op':'run','args':['id']}", "args"},
        {RUN(""), "/steps/1/argv"},
        {RUN("'echo',7"), "/steps/1/argv/1"},
        {RUN("'echo','\\u001b[2J'"), "/steps/1/argv/1"},
        {RUN("'echo','\\u202e'"), "/steps/1/argv/1"},
        {SETENV("LD_PRELOAD", "x.so", RUN("'id'")), "LD_PRELOAD"},
        {SETENV("TZ", ":/etc/shadow", RUN("'id'")), "/steps/1"},
        {SETENV("PATH", "/tmp", AS_ROOT(RUN("'id'"))), "PATH"},
        {AS_USER("#0", RUN("'id'")), "/steps/1"},
        {AS_USER("nobody-at-all", RUN("'id'")), "nobody-at-all"},
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(NODES); i++) {
        g_autofree char *text = pbt_json(SEQ(MARK ",%s"), NODES[i][0]);

        assert_rejected(alice, text, "InvalidRequest", NODES[i][1]);
    }
    assert_rejected(alice, "{\"pipeline\":[[\"no-such-program\"]]}", "InvalidRequest",
                    "no-such-program");
    assert_nothing_happened();
}

static char *repeat(const char *before, const char *part, int count, const char *after)
{
    GString *text = g_string_new(before);

    for (int i = 0; i < count; i++)
        g_string_append(text, part);
    return g_string_free(g_string_append(text, after), FALSE);
}

static void test_large_requests_meet_their_limits(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *opened = repeat("", "{\"op\":\"chdir\",\"dir\":\"/\",\"do\":", 32, MARK);
    char *texts[] = {
        repeat(MARK, " ", 1 << 20, ""),
        repeat("", "[", 100000, ""),
        repeat(opened, "}", 32, ""),
        repeat("{\"op\":\"seq\",\"steps\":[", MARK ",", 1023, MARK "]}"),
        repeat("{\"op\":\"run\",\"argv\":[\"true\",\"", "x", 128 * 1024, "\"]}"),
    };
    g_autofree char *repeated = repeat("{", "\"a\":1,", 170000, "\"a\":1}");
    g_autofree char *longest =
        repeat("{'privileged':true,'pipeline':[['printf','", "x", 128 * 1024 - 1, "']]}");

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_rejected(alice, texts[i], "LimitExceeded", "");
        g_free(texts[i]);
    }
    assert_rejected(alice, repeated, "InvalidRequest", "repeated");
    assert_nothing_happened();
    pbt_assert_outcome("alice", longest, "{'state':'succeeded','stdout_bytes':131071}");
}

static void test_files_from_windows_run_or_say_why_not(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_write("alice", "/home/alice/clean", 0644, "{\n\"pipeline\":\n[[\"echo\",\"hi\"]]\n}\n");
    pbt_shell("alice", "sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' clean >marked\n"
                       "iconv -t UTF-16 clean >wide");
    g_autofree char *text = pbt_read("/home/alice/marked");
    g_autoptr(PbtProcess) marked = pbt_planctl("alice", "run", "marked");
    g_autoptr(PbtProcess) wide = pbt_planctl("alice", "run", "wide");

    pbt_assert_outcome("alice", text, "{'stdout':'hi\\n'}");
    g_assert_cmpstr(marked->out, ==, "hi\n");
    pbt_assert_status(wide, 125);
    pbt_assert_contains(wide->err, "UTF-16");
    assert_rejected(alice, WITH("\"ask\":true,"), "InvalidRequest", "trailing comma");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/requests/lenient-json-is-refused-with-its-place",
            test_lenient_json_is_refused_with_its_place);
    pbt_add("/requests/one-bad-node-spoils-the-plan", test_one_bad_node_spoils_the_plan);
    pbt_add("/requests/large-requests-meet-their-limits", test_large_requests_meet_their_limits);
    pbt_add("/requests/files-from-windows-run-or-say-why-not",
            test_files_from_windows_run_or_say_why_not);
    return g_test_run();
}
