/* cd, echo, printf and test compile to programs, which may be GNU's or the Rust ones. bash is the
 * judge of each. "-m thorough" runs many more conditions, from GLib's seed. */
#include "harness.h"

enum {
    SEED = 20261226,
    CONDITIONS = 150,
    THOROUGH_CONDITIONS = 3000,
};

/* The status, and the output in hex. Programs word their complaints in their own way, so all that
 * counts of standard error is whether there was any. NULL if the compiler refused the script. */
static char *observe(const char *user, const char *runner, const char *script)
{
    g_autoptr(PbtProcess) run = pbt_run(
        user, NULL, PBT_ARGV("sh", "-c", "cd /srv/test; exec $1 -c \"$2\"", "_", runner, script));
    g_autoptr(GRegex) remarks = g_regex_new("planctl: step .*\n", 0, 0, NULL);
    g_autofree char *err = g_regex_replace_literal(remarks, run->err, -1, 0, "", 0, NULL);
    GString *seen;

    if (run->status == 125 && strstr(err, "cannot be compiled"))
        return NULL;
    seen = g_string_new(NULL);
    g_string_printf(seen, "status %d, %s,", run->status, *err ? "a complaint" : "no complaint");
    for (gsize i = 0; i < run->out_length; i++)
        g_string_append_printf(seen, " %02x", (guchar)run->out[i]);
    return g_string_free(seen, FALSE);
}

/* Returns whether it compiled. */
static gboolean compare(const char *user, const char *script)
{
    g_autofree char *brokered = observe(user, "planctl run", script);
    g_autofree char *direct = brokered ? observe(user, "bash", script) : NULL;

    if (g_strcmp0(brokered, direct) != 0) {
        g_test_message("%s, as %s\n  bash: %s\nbroker: %s", script, user, direct, brokered);
        g_test_fail();
    }
    return brokered != NULL;
}

static void compare_all(const char *user, const char *const *scripts)
{
    for (gsize i = 0; scripts[i]; i++) {
        if (!compare(user, scripts[i])) {
            g_test_message("%s does not compile", scripts[i]);
            g_test_fail();
        }
    }
}

static void set_up(void)
{
    pbt_allow_all();
    pbt_shell("root",
              "cd /srv/test; mkdir dir own; mkdir -m 0 closed; chown alice own\n"
              "touch -d 2001-01-01 old; echo text >new; ln -s new link; ln -s none dangling\n"
              "touch ./-f ./= ./!; mkfifo fifo; install -m 4755 /dev/null program\n"
              "install -m 0 /dev/null barred; install -m 0 -o alice /dev/null mine\n"
              "install -m 040 -g alice /dev/null groups; install -m 600 -o bob /dev/null bobs");
}

static void test_a_cd_prints_nothing(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "-c", "mkdir -p q && cd q && sudo id -u");

    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "0\n");
    g_assert_cmpstr(run->err, ==, "");
}

static void test_cd(void)
{
    set_up();
    compare_all("alice",
                PBT_ARGV("mkdir -p own/a && cd own/a && pwd", "touch own/f; cd dir && pwd -P",
                         "touch own/f; cd none && pwd", "touch own/f; cd new || echo no",
                         "touch own/f; cd closed || echo no",
                         "touch own/f; cd none 2>/dev/null || echo no",
                         "mkdir -p own/-x && cd own && cd ./-x && pwd"));
}

static void test_echo(void)
{
    set_up();
    compare_all("alice",
                PBT_ARGV("echo", "echo a '' 'b  c'", "echo -n a", "echo -n -n a", "echo -ne 'a\\n'",
                         "echo -e -E 'a\\n'", "echo -E -e 'a\\tb'", "echo -e 'a\\cb' c",
                         "echo -e '\\0101\\01011\\0'", "echo -e '\\e[1m\\\\'", "echo 'a\\nb'",
                         "echo --help", "echo --version", "echo -- a", "echo - a", "echo -x a",
                         "echo a -n", "echo a --help", "echo a -- b", "echo -nx a", "echo -h",
                         "echo -e -- '%s\\n'", "echo -e -e '\\03771'", "echo -- Щ漢"));
}

static void test_printf(void)
{
    set_up();
    compare_all(
        "alice",
        PBT_ARGV("printf ''", "printf 'a\\n'", "printf '%s\\n' a b ''", "printf '%s %s\\n' a",
                 "printf '%s\\n' --version", "printf '%s\\n' --help", "printf '%s\\n' -- a",
                 "printf '%s\\n' -n", "printf -- '-a\\n'", "printf -- '--%s\\n' a",
                 "printf '%5s|%-5s|\\n' Щ b", "printf '%.1s|\\n' Щ", "printf '100%%\\n'",
                 "printf '%d %i\\n' -3 4", "printf '%05d|%-4d|%3d\\n' -12 5 1234",
                 "printf '%.3d\\n' 7", "printf '%d\\n'", "printf '%u %x %X %o\\n' -1 -1 255 8",
                 "printf '%f %.2f %8.3f\\n' 1 2.675 -0.0005", "printf '%.0f %.0f\\n' 0.5 2.5",
                 "printf '\\101\\0101\\0\\18'", "printf '\\x41\\x4g\\xff'", "printf '%s\\0' a b",
                 "printf '%s\\n' 'a\\nb'"));
}

static void test_what_a_file_allows(void)
{
    static const char *const FILES[] = {"new",  "barred", "mine",    "groups",
                                        "bobs", "closed", "program", "dangling"};

    set_up();
    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *script = g_strdup_printf(
            "F=%s; test -r $F && echo r; [ -w $F ] && echo w; [ ! -x $F ] || echo x", FILES[i]);

        compare_all("alice", PBT_ARGV(script));
        compare_all("root", PBT_ARGV(script));
    }
}

static void test_test(void)
{
    set_up();
    compare_all("alice",
                PBT_ARGV("test", "[ ]", "[ '' ]", "[ -n ]", "[ ! ]", "[ --help ]", "test --version",
                         "[ = = = ]", "[ ! = x ]", "[ '(' = '(' ]", "[ -f -f ]", "[ -e = ]",
                         "[ -z -a ]", "[ = x ]", "[ a = a", "[ 1 -eq x ]", "[ ' 1' -eq 1 ]",
                         "[ 010 -eq 10 ]", "[ +1 -gt -1 ]", "[ new -nt old ]", "[ new -nt none ]",
                         "[ none -ot old ]", "[ none -nt none ]", "[ link -ef new ]",
                         "[ -h dangling -a ! -e dangling ]", "[ a -o '' -a '' ]", "[ ! '' -a '' ]",
                         "[ ! a = b -a -d dir ]", "[ '(' a -o b ')' -a '' ]",
                         "[ -u program -a -p fifo -a -s new ]", "[ -O mine -a -G groups ]",
                         "[ -t 0 ]"));
}

static const char *pick(GRand *rand, const char *const *words)
{
    return words[g_rand_int_range(rand, 0, (int)g_strv_length((char **)words))];
}

static void append_term(GString *script, GRand *rand)
{
    static const char *const WORDS[] = {"''",   "a", "1", "2",  "new", "old", "none", "dir", "link",
                                        "mine", "!", "=", "-f", "-a",  "'('", "')'",  NULL};
    static const char *const UNARY[] = {"",   "!",  "-n", "-z", "-e", "-f", "-d",
                                        "-L", "-r", "-w", "-x", "-s", NULL};
    static const char *const BINARY[] = {"=",   "==",  "!=",  "-eq", "-lt",
                                         "-ge", "-nt", "-ot", "-ef", NULL};

    if (g_rand_int_range(rand, 0, 5) == 0)
        g_string_append(script, " !");
    if (g_rand_boolean(rand)) {
        g_string_append_printf(script, " %s", pick(rand, UNARY));
    } else {
        g_string_append_printf(script, " %s", pick(rand, WORDS));
        g_string_append_printf(script, " %s", pick(rand, BINARY));
    }
    g_string_append_printf(script, " %s", pick(rand, WORDS));
}

static void test_generated_conditions(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(g_test_thorough() ? g_test_rand_int() : SEED);
    const int count = g_test_thorough() ? THOROUGH_CONDITIONS : CONDITIONS;
    int compared = 0;

    set_up();
    for (int i = 0; i < count; i++) {
        g_autoptr(GString) script = g_string_new("[");

        append_term(script, rand);
        while (g_rand_int_range(rand, 0, 3) == 0)
            append_term(g_string_append(script, g_rand_boolean(rand) ? " -a" : " -o"), rand);
        compared += compare("alice", g_string_append(script, " ]")->str);
    }
    g_test_message("%d of %d conditions compiled", compared, count);
    g_assert_cmpint(compared, >=, count * 2 / 3);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/builtins/a-cd-prints-nothing", test_a_cd_prints_nothing);
    pbt_add("/builtins/cd-is-bashs", test_cd);
    pbt_add("/builtins/echo-is-bashs", test_echo);
    pbt_add("/builtins/printf-is-bashs", test_printf);
    pbt_add("/builtins/test-is-bashs", test_test);
    pbt_add("/builtins/test-knows-what-a-file-allows", test_what_a_file_allows);
    pbt_add("/builtins/a-generated-condition-is-bashs", test_generated_conditions);
    return g_test_run();
}
