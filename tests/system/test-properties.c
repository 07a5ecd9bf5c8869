/* What holds for every plan, tried on seeded random ones. */
#include "harness.h"
#include "random-plan.h"

#include <sys/inotify.h>

#define PLANS 30

/* One word of the rendering. bash, not the broker's code, says what it stands for. */
#define WORD "(?:[\\w@%+=:,./-]+|'[^']*'|\\$'(?:[^'\\\\]|\\\\.)*')"
#define STEP_LINES                                                                                 \
    "^ *(\\d+)\\. \\[(?:ROOT|as (\\w+))\\] (" WORD "(?: " WORD ")*)(?: \\(in (" WORD ")\\))?\n"    \
    "((?: *env \\w+=" WORD "\n)*)"

static guint32 first_seed(void)
{
    return g_str_equal(pbt_escalator(), "sudo") ? 1000 : 2000;
}

static void prepare(void)
{
    pbt_allow_all();
    pbt_configure("AllowEnvironment=TEST_*");
}

static void clear_directories(void)
{
    pbt_shell("root", "cd /srv/test; rm -rf ./*; mkdir -m 777 started files 'a b'");
}

static JsonObject *call(PbtClient *client, const char *method, const PbtRandomPlan *plan)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply =
        pbt_call(client, NULL, method, g_variant_new("(s)", plan->request->str), &error);
    const char *text;

    g_assert_no_error(error);
    g_variant_get(reply, "(&s)", &text);
    return pbt_parse(text);
}

static char *written_files(void)
{
    return pbt_shell_output("root", "cd /srv/test; grep -r '' started files | sort");
}

static void test_a_plan_does_what_bash_does(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    prepare();
    for (guint32 seed = first_seed(); seed < first_seed() + PLANS; seed++) {
        g_auto(PbtRandomPlan) plan;

        pbt_random_plan_init(&plan, seed);
        g_test_message("seed %u", seed);
        clear_directories();
        g_autoptr(PbtProcess) bash =
            pbt_run("root", NULL, PBT_ARGV("bash", "-c", plan.script->str));
        g_autofree char *bash_files = written_files();
        clear_directories();
        g_autoptr(JsonObject) result = call(alice, "Execute", &plan);
        g_autofree char *files = written_files();

        g_assert_cmpstr(pbt_string(result, "stdout"), ==, bash->out);
        g_assert_cmpstr(pbt_string(result, "stderr"), ==, bash->err);
        g_assert_cmpint(pbt_int(result, "exit_code"), ==, bash->status);
        g_assert_cmpstr(files, ==, bash_files);
    }
}

/* What the probe of a rendered step should record. */
static char *record_as_rendered(const GMatchInfo *step, const char *shared_directory)
{
    g_auto(GStrv) parts = g_match_info_fetch_all(step);

    return pbt_shell_output("root",
                            "printf [%%s] %s %s\n"
                            "env() { printf [%%s] \"$1\"; }\n"
                            "eval \"$(sort <<'END'\n%sEND\n)\"\n"
                            "printf [%%s] %s",
                            *parts[2] ? parts[2] : "root", *parts[4] ? parts[4] : shared_directory,
                            parts[5], parts[3]);
}

/* Returns how many of the rendered steps started. */
static guint compare_with_probes(const char *text, JsonObject *result)
{
    g_autoptr(GRegex) lines = g_regex_new(STEP_LINES, G_REGEX_MULTILINE, 0, NULL);
    g_auto(GStrv) heading = g_regex_split_simple("\\Ain (" WORD "):\n", text, 0, 0);
    JsonArray *steps = json_object_get_array_member(result, "steps");
    g_autoptr(GMatchInfo) step = NULL;
    guint started = 0;
    guint index = 0;

    for (g_regex_match(lines, text, 0, &step); g_match_info_matches(step);
         g_match_info_next(step, NULL), index++) {
        const char *state = pbt_string(json_array_get_object_element(steps, index), "state");
        g_autofree char *path = g_strdup_printf("/srv/test/started/%u", index + 1);
        g_autofree char *record = record_as_rendered(step, heading[1] ? heading[1] : "/");

        g_assert_cmpstr(state, ==, pbt_exists(path) ? "exited" : "skipped");
        if (pbt_exists(path)) {
            pbt_assert_file(path, record);
            started++;
        }
    }
    g_assert_cmpuint(index, ==, json_array_get_length(steps));
    return started;
}

static void test_the_steps_rendered_are_the_steps_that_start(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    prepare();
    for (guint32 seed = first_seed() + PLANS; seed < first_seed() + 2 * PLANS; seed++) {
        g_auto(PbtRandomPlan) plan;

        pbt_random_plan_init(&plan, seed);
        g_test_message("seed %u", seed);
        clear_directories();
        g_autoptr(JsonObject) preview = call(alice, "Check", &plan);
        g_autoptr(JsonObject) result = call(alice, "Execute", &plan);
        g_autofree char *hash =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, pbt_string(preview, "text"), -1);
        g_autofree char *probes = pbt_shell_output("root", "ls /srv/test/started | wc -l");

        pbt_assert_json(result, "{'digest':'sha256:%s'}", hash);
        g_assert_cmpuint(compare_with_probes(pbt_string(preview, "text"), result), ==,
                         g_ascii_strtoull(probes, NULL, 10));
    }
}

/* The kernel opens a program to run it. */
static int watch_shells(void)
{
    const int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    g_assert_no_errno(inotify_add_watch(watch, "/bin/sh", IN_OPEN));
    g_assert_no_errno(inotify_add_watch(watch, "/bin/bash", IN_OPEN));
    return watch;
}

static void test_no_shell_starts_unless_a_step_names_one(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    char events[4096];

    prepare();
    for (guint32 seed = first_seed(); seed < first_seed() + PLANS / 3; seed++) {
        g_auto(PbtRandomPlan) plan;

        pbt_random_plan_init(&plan, seed);
        clear_directories();
        const int watch = watch_shells();

        json_object_unref(call(alice, "Execute", &plan));
        g_assert_cmpint(read(watch, events, sizeof events), ==, -1);
        pbt_assert_outcome("alice", SH("true"), "{'state':'succeeded'}");
        g_assert_cmpint(read(watch, events, sizeof events), >, 0);
        close(watch);
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/properties/a-plan-does-what-bash-does",
                               test_a_plan_does_what_bash_does);
    pbt_add_for_each_escalator("/properties/the-steps-rendered-are-the-steps-that-start",
                               test_the_steps_rendered_are_the_steps_that_start);
    pbt_add_for_each_escalator("/properties/no-shell-starts-unless-a-step-names-one",
                               test_no_shell_starts_unless_a_step_names_one);
    return g_test_run();
}
