/* A secret in a plan's text or variables reaches its step, and no record, detail or argument list.
 */
#include "value-nodes.h"

#define SECRET "swordfish"
#define CHPASSWD PIPE(SAY("'postgres:" SECRET "'"), AS_ROOT(RUN("'chpasswd'")))
#define WITH(key) SETENV(key, SECRET, AS_ROOT(RUN("'printenv','" key "'")))

static char *read_journal(void)
{
    return pbt_shell_output("root", "journalctl --sync && journalctl --all --output=verbose");
}

static void assert_no_record_has_it(void)
{
    g_autofree char *journal = read_journal();

    pbt_assert_contains(journal, "step-started");
    pbt_assert_lacks(journal, SECRET);
}

static void test_no_record_has_it(void)
{
    pbt_configure("SecretEnvironment=APP_TOKEN");
    pbt_allow_all();
    pbt_write("alice", "/home/alice/pw", 0600, SECRET "*\n");
    pbt_assert_outcome("alice", CHPASSWD, "{'state':'succeeded'}");
    pbt_assert_outcome("alice", SEQ(WITH("PGPASSWORD"), WITH("APP_TOKEN")),
                       "{'stdout':'" SECRET "\\n" SECRET "\\n'}");
    pbt_assert_outcome("alice",
                       SEQ(CAPTURE("x", RUN("'cat','/home/alice/pw'")),
                           TEST(F("equal", V("x") ",'" SECRET "*'")), GLOB("y", F("split", V("x"))),
                           AS_ROOT(TO_FILE(PBT_SCRATCH "/f", SAY(V("y")))),
                           SET("PGPASSWORD", V("y"), AS_ROOT(RUN("'printenv','PGPASSWORD'")))),
                       "{'stdout':'" SECRET "*\\n'}");
    assert_no_record_has_it();
}

static void test_no_hash_in_the_journal_tests_a_guess(void)
{
    pbt_allow_all();

    g_autoptr(JsonObject) preview = pbt_check("alice", CHPASSWD);
    g_autoptr(JsonObject) guess = pbt_check("bob", CHPASSWD);
    g_auto(GStrv) parts =
        g_regex_split_simple("\\(seal (\\w{32})\\)\n", pbt_string(preview, "text"), 0, 0);
    g_autofree char *plain =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, "postgres:" SECRET "\n", -1);

    g_assert_cmpuint(g_strv_length(parts), ==, 3);
    pbt_assert_lacks(pbt_string(guess, "text"), parts[1]);

    /* Another daemon gives the plan the same digest, and who has the seal can check the text. */
    pbt_daemon_stop();

    g_autoptr(JsonObject) result = pbt_execute("alice", CHPASSWD);
    g_autofree char *keyed = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)parts[1],
                                                       32, "postgres:" SECRET "\n", -1);
    g_autofree char *journal = read_journal();

    pbt_assert_json(result, "{'digest':'%s'}", pbt_string(preview, "digest"));
    pbt_assert_contains(journal, keyed);
    pbt_assert_lacks(journal, parts[1]);
    pbt_assert_lacks(journal, plain);
}

static void test_a_rule_sees_its_name_and_a_rule_for_the_command_does_not_match(void)
{
    pbt_rule("if (action.lookup('command_line') === '/usr/bin/printenv PGPASSWORD') return YES;if "
             "(action.lookup('command_line') === '/usr/bin/env \\'MYSQL_PWD=(secret)\\' "
             "/usr/bin/printenv MYSQL_PWD' &&    action.lookup('env.MYSQL_PWD') === '(secret)') "
             "return YES;");

    g_autoptr(JsonObject) unexpected = pbt_check("alice", WITH("PGPASSWORD"));
    g_autoptr(JsonObject) expected = pbt_check("alice", WITH("MYSQL_PWD"));

    pbt_assert_json(unexpected, "{'decision':'ask'}");
    pbt_assert_json(expected, "{'decision':'allow'}");
    pbt_assert_contains(pbt_string(expected, "text"), "env MYSQL_PWD=(secret, 9 bytes)\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/secrets/no-record-has-it", test_no_record_has_it);
    pbt_add("/secrets/no-hash-in-the-journal-tests-a-guess",
            test_no_hash_in_the_journal_tests_a_guess);
    pbt_add("/secrets/a-rule-sees-its-name-and-a-rule-for-the-command-does-not-match",
            test_a_rule_sees_its_name_and_a_rule_for_the_command_does_not_match);
    return g_test_run();
}
