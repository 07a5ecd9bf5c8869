/* The copy helper, and then the daemon, is killed before each system call of keeping and restoring.
 */
#include "changing.h"
#include "fault.h"

#define OLD "1\n2\n"
#define NEW "new\n"
#define SCRIPT                                                                                     \
    "sudo install -m 600 -o bob /srv/test/source app.conf && sudo mv box moved && sudo ln -s a b"
#define FAILING PLANCTL("run", "--atomic", "--cwd", PBT_SCRATCH, "-c", (SCRIPT " && false"))

static char *set_up(void)
{
    pbt_allow_all();
    pbt_write("root", CONF, 0644, OLD);
    pbt_write("root", PBT_SCRATCH "/source", 0644, NEW);
    pbt_write("root", PBT_SCRATCH "/box/file", 0644, OLD);
    return fingerprint(PBT_SCRATCH);
}

static void assert_each_file_is_whole(void)
{
    g_autofree char *state =
        pbt_shell_output("root", "cd " PBT_SCRATCH "; stat -c '%%U %%a' app.conf; cat app.conf");

    if (!g_str_equal(state, "root 644\n1\n2"))
        g_assert_cmpstr(state, ==, "bob 600\nnew");
    pbt_shell("root", "cd " PBT_SCRATCH
                      "; for file in $(ls */file); do seq 2 | cmp - $file; done; ls */file");
}

static gboolean interrupt(const char *verb, int turn, int point, const char *command,
                          const char *const *argv)
{
    g_autofree char *when = g_strdup_printf("%d", point);

    g_test_message("%s %d, before call %d", verb, turn, point);
    interrupt_helper(verb, turn, when, command);
    pbt_process_free(pbt_run("alice", NULL, argv));
    pbt_wait_for_no_step();
    return release_helper();
}

static void kill_while_restoring(const char *command)
{
    g_autofree char *before = set_up();
    gboolean came = TRUE;
    int point = 1;

    for (; came; point++) {
        g_autofree char *job = change(SCRIPT);

        came = interrupt("restore", 1, point, command, PLANCTL("undo", job));
        assert_each_file_is_whole();
        g_free(undo(job));
        assert_fingerprint(before);
    }
    g_assert_cmpint(point, >, 100);
}

static void test_the_helper_dies_while_it_restores(void)
{
    kill_while_restoring("kill -KILL $1");
}

static void test_both_die_while_it_restores(void)
{
    kill_while_restoring("pkill -KILL -x planbrokerd; kill -KILL $1");
}

/* No step starts without its copy, so the rollback or else an undo has all that it needs. */
static void test_the_helper_dies_while_it_keeps(void)
{
    g_autofree char *before = set_up();
    int point = 1;

    while (interrupt("look", 3, point++, "kill -KILL $1", FAILING))
        assert_fingerprint(before);
    g_assert_cmpint(point, >, 50);
}

/* Whichever look it is, and the rollback's too. */
static void test_the_daemon_dies_while_it_keeps(void)
{
    g_autofree char *before = set_up();
    int turn = 1;

    while (interrupt("look", turn++, 1, "pkill -KILL -x planbrokerd", FAILING)) {
        g_autofree char *job = newest_job("alice");

        assert_each_file_is_whole();
        pbt_process_free(pbt_planctl("alice", "undo", job));
        assert_fingerprint(before);
    }
    g_assert_cmpint(turn, >, 8);
}

static void test_the_helper_dies_after_a_step(void)
{
    g_autofree char *before = set_up();

    g_assert_true(interrupt("look", 2, 1, "kill -KILL $1", FAILING));
    assert_fingerprint(before);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/kills/the-helper-dies-while-it-restores", test_the_helper_dies_while_it_restores);
    pbt_add("/kills/both-die-while-it-restores", test_both_die_while_it_restores);
    pbt_add("/kills/the-helper-dies-while-it-keeps", test_the_helper_dies_while_it_keeps);
    pbt_add("/kills/the-daemon-dies-while-it-keeps", test_the_daemon_dies_while_it_keeps);
    pbt_add("/kills/the-helper-dies-after-a-step", test_the_helper_dies_after_a_step);
    return g_test_run();
}
