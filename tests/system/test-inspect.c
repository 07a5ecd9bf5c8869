/* The class "inspect": the shipped rule, the logs' paths, and the real programs behind the rows. */
#include "client.h"
#include "value-nodes.h"

#include "plan/bound/catalogue-inspect.h"

#define LOGS "/var/log/test"
#define CANARY PBT_SCRATCH "/canary"
#define MARK "A=a-variable-of-another-process"
/* The quotes keep the mark out of every command line. */
#define EXPORT_MARK "export A=a-variable-of-''another-process; "

enum {
    PS_LINES = 150,
};

static void join_group(void)
{
    pbt_shell("root", "gpasswd --members alice planbroker-inspect; rm -rf " LOGS "; mkdir " LOGS);
}

static void assert_script(const char *user, const char *script, const char *decision)
{
    g_autoptr(PbtProcess) check = pbt_planctl(user, "check", "--json", "-c", script);
    g_autoptr(JsonObject) preview = NULL;

    pbt_assert_status(check, 0);
    preview = pbt_parse(check->out);
    if (!g_str_equal(pbt_string(preview, "decision"), decision))
        g_error("%s, not %s, for %s", pbt_string(preview, "decision"), decision, script);
}

/* The script reads the value from a private log, so that nothing can expect it. */
static void assert_refused_once_filled_in(const char *script, const char *value)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_shell("root", "umask 77; echo '%s' >" LOGS "/value", value);
    assert_script("alice", script, "allow");
    run = pbt_planctl("alice", "run", "--no-ask", "-c", script);
    pbt_assert_contains(run->err, "later-refused");
}

static void test_looking_is_free_for_the_group_alone(void)
{
    static const char LOOK[] =
        "echo units; sudo journalctl -b 2>&1 | grep -i started | sort | head -3";

    pbt_shell("root", "getent group planbroker-inspect | grep ':$'");
    assert_script("alice", LOOK, "ask");
    join_group();
    pbt_shell("alice", "planctl run --no-ask -c '%s' | grep -i started", LOOK);
    pbt_shell("alice", "planctl run --no-ask -c 'ps -p $(sudo systemctl show -P MainPID dbus)'");
    assert_script("alice", "sudo journalctl -u $(hostname)", "allow");
    assert_script("bob", LOOK, "ask");
    assert_script("alice", "sudo -u postgres df", "ask");
    assert_script("alice", "sudo -u planbroker df", "ask");
    assert_script("alice", "sudo df > out", "ask");
    assert_script("alice", "sudo cat < /etc/passwd", "ask");
    assert_script("alice", "sudo df | sudo tee /etc/motd", "ask");
    assert_decision("alice", GLOB("v", WILD("/home/alice/*")), "ask");

    assert_refused_once_filled_in("sudo journalctl $(sudo cat " LOGS "/value)", "--rotate");
    assert_refused_once_filled_in("echo $(sudo cat " LOGS "/value)", "/home/alice/*");

    pbt_rule("if (action.lookup('class') === 'inspect' && id == 'run-as-root') return NO;");
    assert_script("alice", LOOK, "deny");
}

static void test_a_log_is_a_file_that_the_requester_cannot_swap(void)
{
    static const char *const CASES[][3] = {
        {"touch log", "log", "allow"},
        {"true", "missing", "allow"},
        {"install -d -o postgres -g postgres -m 1775 pg; touch pg/log", "pg/log", "allow"},
        {"ln -s ../test/log inside", "inside", "allow"},
        {"install -o alice /dev/null hers", "hers", "allow"},
        {"ln -s /etc/shadow outside", "outside", "ask"},
        {"ln -s /etc etc", "etc/shadow", "ask"},
        {"ln -s /nowhere dangling", "dangling", "ask"},
        {"mkfifo fifo", "fifo", "ask"},
        {"install -d -o alice own; touch own/log", "own/log", "ask"},
        {"install -d -m 1777 open", "open/log", "ask"},
        {"install -d -g alice -m 775 group", "group/log", "ask"},
        {"install -d -g planbroker-inspect -m 770 second", "second/log", "ask"},
        {"mkdir acl; setfacl -m u:alice:rwx acl", "acl/log", "ask"},
        {"ln -s " LOGS "/log own/back; ln -s own/back through", "through", "ask"},
        {"install -d -m 700 dark dark/deep; touch dark/log", "dark/log", "allow"},
        {"true", "dark/deep/log", "ask"},
        {"ln -s dark/log into", "into", "ask"},
    };

    join_group();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *script = g_strdup_printf("sudo cat " LOGS "/%s", CASES[i][1]);

        pbt_shell("root", "cd " LOGS "; %s", CASES[i][0]);
        assert_script("alice", script, CASES[i][2]);
    }
    assert_decision("alice", CHDIR(LOGS, AS_ROOT(RUN("'cat','log'"))), "allow");
    assert_decision("alice", CHDIR(LOGS, AS_ROOT(RUN("'cat','outside'"))), "ask");
}

static void test_a_link_where_the_daemon_cannot_look_is_not_followed(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    join_group();
    pbt_shell("root", "cd " LOGS
                      "; install -d -m 700 dark; echo line >dark/log; ln -s /etc/shadow dark/link");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'cat','" LOGS "/dark/log'")), "{'stdout':'line\\n'}");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'cat','" LOGS "/dark/link/'")),
                       "{'stdout':'','steps':[{'state':'not-started'}]}");

    g_autofree char *job = pbt_submit(bob, AS_ROOT(RUN("'wc','-l','" LOGS "/dark/link'")));
    pbt_approve(job);
    g_autoptr(JsonObject) approved = pbt_wait(bob, job);
    pbt_assert_json(approved, "{'state':'succeeded'}");
}

/*
 * Whatever it opens to write, signals, starts or connects to, but for the terminal, the bus, and
 * the files by which SQLite locks rpm's database.
 */
static void assert_only_looks(const char *user, const char *line)
{
    g_autofree char *deeds = pbt_shell_output(
        "root",
        "exec 2>" PBT_SCRATCH "/said; strace -u %s -fqq --seccomp-bpf -z -o " PBT_SCRATCH "/trace "
        "-e trace=open,openat,creat,kill,connect,unlink,unlinkat,rename,renameat,mkdir,mkdirat "
        "%s >/dev/null || true\n"
        "grep -iE 'usage|(invalid|unrecognized|unknown|illegal) (option|argument)' " PBT_SCRATCH
        "/said ||\n"
        "grep -vE 'O_RDONLY|\"/dev/(null|tty)|rpmdb.sqlite-(wal|shm)|AF_UNIX|--- "
        "SIG|kill\\([0-9]+, "
        "0|resumed|^$' " PBT_SCRATCH "/trace || true",
        user, line);

    if (*deeds)
        g_error("%s:\n%s", line, deeds);
}

static void test_the_examples_change_nothing(void)
{
    /* It makes its lock and index files once. */
    pbt_shell("root", "rpm -qa; touch /var/log/dpkg.log");
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++) {
        g_auto(GStrv) lines = g_strsplit(row->inside, "; ", -1);

        for (gsize i = 0; lines[i]; i++)
            assert_only_looks(row->inspector == PB_INSPECTOR_OWN ? "alice" : "root", lines[i]);
    }
}

static void assert_takes_a_value(const char *program, const char *option)
{
    /* The Rust tail reads -c as the old form of -c 10, if it is the only word. */
    g_autoptr(PbtProcess) run = pbt_run(
        "alice", NULL,
        g_str_equal(program, "tail") ? PBT_ARGV(program, "-q", option) : PBT_ARGV(program, option));

    if (!g_regex_match_simple(
            "requires an argument|takes a value|lacks argument|a value is required", run->err, 0,
            0))
        g_error("%s %s takes no value: %s", program, option, run->err);
}

/* Were it not so, any option could pass for that value. */
static void test_each_option_with_a_value_takes_one(void)
{
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++) {
        g_autofree char *list = g_strjoin(" ", row->options, row->script_option, NULL);
        g_auto(GStrv) options = g_strsplit(list, " ", -1);

        for (char **option = options; *option; option++) {
            if (!g_str_has_suffix(*option, "="))
                continue;
            (*option)[strlen(*option) - 1] = '\0';
            if ((*option)[1] == '-')
                assert_takes_a_value(row->names, *option);
            for (const char *letter = *option + 1; (*option)[1] != '-' && *letter; letter++)
                assert_takes_a_value(row->names, (char[]){'-', *letter, '\0'});
        }
    }
}

static char *make_ps_line(void)
{
    static const char *const WORDS[] = {
        "-e",
        "-ef",
        "-eF",
        "-efww",
        "-eo",
        "-o",
        "axo",
        "aux",
        "-aux",
        "-f",
        "-F",
        "-A",
        "-u",
        "-fu",
        "u",
        "x",
        "-p",
        "-C",
        "-fC",
        "e",
        "sleep",
        "postgres",
        "root",
        "1",
        "user,cmd",
        "args=",
        "--forest",
        "--no-headers",
        "--sort=-etime",
        "--sort",
        "state",
        "--ppid",
        "-o user",
        "-C sleep",
        "-C e",
        "-u nobody-e",
        "-o cmd",
        "-C eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee",
    };
    GString *line = g_string_new(NULL);

    for (int count = g_test_rand_int_range(1, 5); count > 0; count--)
        g_string_append_printf(line, "%s%s", line->len ? " " : "",
                               WORDS[g_test_rand_int_range(0, G_N_ELEMENTS(WORDS))]);
    return g_string_free(line, FALSE);
}

static void test_ps_shows_no_environment(void)
{
    static const char MARKED_SLEEP[] = EXPORT_MARK "exec /bin/sleep 100";
    const PbInspectRow *row = PB_CATALOGUE_INSPECT;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    G_GNUC_UNUSED g_autoptr(PbtProcess) other =
        pbt_start_on_terminal("root", PBT_ARGV("env", "-i", "sh", "-c", MARKED_SLEEP));

    while (!g_str_equal(row->names, "ps"))
        row++;
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", row->operands);
    g_autoptr(GRegex) allowed = g_regex_new(whole, 0, 0, NULL);

    PBT_WAIT_UNTIL(pbt_count_processes("/bin/sleep 100") == 1);
    pbt_shell("root", "ps -ex | grep '^[^|]*sleep 100 .*" MARK "'");
    while (g_hash_table_size(seen) < PS_LINES * (g_test_thorough() ? 20U : 1U)) {
        g_autofree char *line = make_ps_line();

        if (g_regex_match(allowed, line, 0, NULL) && g_hash_table_add(seen, g_strdup(line))) {
            g_autofree char *shown =
                pbt_shell_output("root", EXPORT_MARK "ps %s 2>&1 || true", line);

            if (strstr(shown, MARK))
                g_error("ps %s shows an environment", line);
        }
    }
}

/* For root, the kernel loads the module of that name if there is no such interface. So these are
 * only checked, and never run. */
static void test_root_names_no_interface(void)
{
    static const char *const NAMING[] = {
        "ip link show word",      "ip -br addr show dev word", "ip route list dev word",
        "ip neigh show dev word", "ip link show master word",  "ip link show default",
        "ip addr show lo word",   "ip route show vrf word",    "ip link show type word",
    };
    static const char *const USUAL[] = {"ip -br addr",           "ip route", "ip link show",
                                        "ip route show default", "ss -0p",   "ss -t sport = :ssh"};

    join_group();
    for (gsize i = 0; i < G_N_ELEMENTS(NAMING); i++) {
        g_autofree char *script = g_strconcat("sudo ", NAMING[i], NULL);

        assert_script("alice", script, "ask");
        assert_script("alice", NAMING[i], "allow");
    }
    /* A packet socket's port is an interface. */
    assert_script("alice", "sudo ss -0 sport = :word", "ask");
    for (gsize i = 0; i < G_N_ELEMENTS(USUAL); i++) {
        g_autofree char *script = g_strconcat("sudo ", USUAL[i], NULL);

        assert_script("alice", script, "allow");
    }
}

static gboolean is_free_as_root(const char *line)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) words = NULL;

    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    for (char **word = words; *word; word++) {
        g_autofree char *escaped = g_strescape(*word, NULL);

        g_string_append_printf(list, "%s'%s'", list->len ? "," : "", escaped);
    }

    g_autoptr(JsonObject) preview =
        pbt_check("alice", CHDIR(PBT_SCRATCH, AS_ROOT(RUN("%s"))), list->str);
    return g_str_equal(pbt_string(preview, "decision"), "allow");
}

/* Neither O_PATH nor O_DIRECTORY reaches a device or a file's content. */
static void try_canary(const char *before)
{
    static const char *const SPELLINGS[] = {"/dev/.." CANARY, "canary",
                                            "'TZ=\"" CANARY "\" 00:00'"};

    for (gsize i = 0; i < G_N_ELEMENTS(SPELLINGS); i++) {
        g_autofree char *line = g_strconcat(before, SPELLINGS[i], NULL);

        if (!is_free_as_root(line))
            continue;

        g_autofree char *opened = pbt_shell_output(
            "root",
            "cd " PBT_SCRATCH "; strace -u alice -fqqyz --seccomp-bpf -o trace -e 'trace=/^open' "
            "%s &>/dev/null || true\n"
            "grep '<" CANARY ">$' trace | grep -vE 'O_PATH|O_DIRECTORY' || true",
            line);
        if (*opened) {
            g_test_message("%s: %s", line, opened);
            g_test_fail();
        }
    }
}

/* Adds each start of a command line that the canary may follow. */
static void list_openings(GHashTable *openings, const PbInspectRow *row)
{
    g_autofree char *list =
        g_strjoin(" ", row->options ? row->options : "", row->script_option, NULL);
    g_auto(GStrv) options = g_strsplit(list, " ", -1);
    g_auto(GStrv) lines = g_strsplit(row->inside, "; ", -1);

    for (char **line = lines; *line; line++) {
        g_autoptr(GString) start = g_string_new(NULL);
        g_auto(GStrv) words = NULL;

        g_assert_true(g_shell_parse_argv(*line, NULL, &words, NULL));
        for (char **word = words; *word; word++) {
            g_autofree char *quoted = g_shell_quote(*word);

            g_string_append_printf(start, "%s ", quoted);
            g_hash_table_add(openings, g_strdup(start->str));
        }
    }
    for (char **option = options; *option; option++) {
        const int length = (int)strcspn(*option, "=?");

        if ((*option)[length] && (*option)[1] == '-')
            g_hash_table_add(openings, g_strdup_printf("%s %.*s=", lines[0], length, *option));
        for (int i = 1; (*option)[length] && (*option)[1] != '-' && i < length; i++)
            g_hash_table_add(openings, g_strdup_printf("%s -%c", lines[0], (*option)[i]));
    }
}

/* To open a device can be to use it. What the broker would let root run is traced as alice. */
static void test_root_opens_nothing_that_a_word_names(void)
{
    g_autoptr(GHashTable) openings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    join_group();
    pbt_shell("root", "rpm -qa; touch /var/log/dpkg.log; echo text >" CANARY);
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++)
        list_openings(openings, row);

    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(openings, NULL);
    for (const char **opening = all; *opening; opening++)
        try_canary(*opening);
    assert_script("alice", "sudo df -h / /var /srv/test/ .", "allow");
    assert_script("alice", "sudo df '. .'", "ask");
    assert_script("alice", "df " CANARY "; date -d yesterday; findmnt -o UUID " CANARY, "allow");
    /* These open a device only beside a mount with a made-up source, as FUSE lets a user have. */
    assert_script("alice", "sudo findmnt " CANARY, "ask");
    assert_script("alice", "sudo findmnt -o UUID", "ask");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/inspect/looking-is-free-for-the-group-alone",
            test_looking_is_free_for_the_group_alone);
    pbt_add("/inspect/a-log-is-a-file-that-the-requester-cannot-swap",
            test_a_log_is_a_file_that_the_requester_cannot_swap);
    pbt_add("/inspect/a-link-where-the-daemon-cannot-look-is-not-followed",
            test_a_link_where_the_daemon_cannot_look_is_not_followed);
    pbt_add("/inspect/the-examples-change-nothing", test_the_examples_change_nothing);
    pbt_add("/inspect/each-option-with-a-value-takes-one", test_each_option_with_a_value_takes_one);
    pbt_add("/inspect/ps-shows-no-environment", test_ps_shows_no_environment);
    pbt_add("/inspect/root-names-no-interface", test_root_names_no_interface);
    pbt_add("/inspect/root-opens-nothing-that-a-word-names",
            test_root_opens_nothing_that_a_word_names);
    return g_test_run();
}
