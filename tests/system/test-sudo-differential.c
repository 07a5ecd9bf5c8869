/* The stand-in, and sudo in a compiled script, against the machine's real sudo. Each case runs each
 * way from the same fresh tree, and must leave the same status, output and files, unless it names a
 * row of planctl(1) that says why not. */
#include "page.h"
#include "sudo-cases.h"

#include <string.h>

#define SUDOERS "/etc/sudoers.d/differential"
#define LIMITS "/etc/security/limits.d/differential.conf"
#define PROFILE "/etc/profile.d/differential.sh"
#define FILES "\nfiles:\n"
#define BIN "/usr/local/bin/"
#define ORIGINAL "/usr/local/lib/original" /* has the original sudo, on any machine */

static const struct {
    const char *name;
    const char *command;
} WAYS[] = {
    [WAY_STAND_IN] = {"the stand-in",
                      "PATH=/usr/libexec/planbroker/shim:$PATH exec bash -c \"$SCRIPT\""},
    [WAY_COMPILED] = {"planctl run -c", "exec planctl run --stdin -c \"$SCRIPT\""},
    [WAY_REAL] = {"sudo", "exec bash -c \"$SCRIPT\""},
};

static char *fresh_tree;

static void install(const char *name, const char *text)
{
    g_autofree char *path = g_strconcat(BIN, name, NULL);

    pbt_write("root", path, 0755, text);
}

/* Describes the files, and makes them fresh for the next run. */
static char *take_tree(void)
{
    return pbt_shell_output("root",
                            "pkill -KILL -xf 'sleep 60[01]|.*/catch' || :; cd /home/alice\n"
                            "find . " ETC
                            " /tmp/cache -printf '%%p %%y %%u:%%g %%m %%l\\n' 2>&1 | sort || :\n"
                            "find . " ETC " -type f | sort | xargs -r grep -H '' || :\n%s",
                            FRESH_TREE);
}

static void set_up(void)
{
    pbt_allow_all();
    pbt_write("root", SUDOERS, 0440, "alice ALL=(ALL:ALL) CWD=* NOPASSWD: ALL\n");
    pbt_write("root", LIMITS, 0644, "www-data soft nofile 8192\nwww-data hard nofile 9000\n");
    pbt_write("root", PROFILE, 0644, "export PROFILED=yes\n");
    for (gsize i = 0; PROGRAMS[i][0]; i++)
        install(PROGRAMS[i][0], PROGRAMS[i][1]);
    pbt_shell("root",
              "sudo=/usr/bin/sudo%s; mkdir " ORIGINAL "\n"
              "ln -s $sudo " ORIGINAL "/sudo; ln -s $sudo " BIN "sudoedit",
              pbt_has_sudo_rs() ? ".ws" : "");
    pbt_shell("root", "%s", FRESH_TREE);
    fresh_tree = take_tree();
}

static void tear_down(void)
{
    g_clear_pointer(&fresh_tree, g_free);
    pbt_shell("root", "rm -rf " SUDOERS " " LIMITS " " PROFILE " " BIN "run /tmp/cache");
    pbt_shell("root", "rm -r " ORIGINAL " " BIN "sudoedit");
    for (gsize i = 0; PROGRAMS[i][0]; i++)
        pbt_shell("root", "rm " BIN "%s", PROGRAMS[i][0]);
}

/* What sudo, planctl and the shells say in their own names is not compared, nor whether a program
 * signs with its path, which has a case of its own. */
static char *drop_own_words(const char *text)
{
    return replace_all(
        text,
        "^(sudo|sudoedit|sudo-rs|planctl|bash|sh|shell-init|Terminated|Killed)\\b.*\\n|^/usr/bin/",
        "");
}

static char *find_outcome(const Case *item, Way way)
{
    const char *path = way == WAY_REAL && item->original ? "PATH=" ORIGINAL ":$PATH " : "";
    g_autofree char *runner = g_strconcat("#!/bin/bash\n", path, WAYS[way].command, "\n", NULL);
    g_autofree char *script = g_strconcat("SCRIPT=", item->script, NULL);
    g_autoptr(PbtProcess) process = NULL;
    g_autofree char *err = NULL;
    g_autofree char *tree = NULL;

    install("run", runner);
    process = pbt_run("alice", NULL,
                      PBT_ARGV("env", script, "timeout", "30", "bash", "-c",
                               item->around ? item->around : "run"));
    err = drop_own_words(process->err);
    tree = take_tree();
    return g_strdup_printf("status %d\nout: %s\nerr: %s" FILES "%s", process->status, process->out,
                           err, tree);
}

static void print_lines_not_in(const char *mark, const char *text, const char *other)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_auto(GStrv) others = g_strsplit(other, "\n", -1);

    for (gsize i = 0; lines[i]; i++) {
        if (!g_strv_contains((const char *const *)others, lines[i]))
            g_test_message("    %s %s", mark, lines[i]);
    }
}

static void complain(const Case *item, Way way, const char *fault, const char *ours,
                     const char *real)
{
    g_test_message("%s %s: %s   [%s]", WAYS[way].name, fault, item->script,
                   item->around ? item->around : "run");
    print_lines_not_in("sudo:", real, ours);
    print_lines_not_in("ours:", ours, real);
    g_test_fail();
}

/* A difference in status or output excuses none in the files, unless nothing ran at all. */
static gboolean differs_as_known(const Difference *known, const char *ours, const char *real)
{
    const char *our_files = strstr(ours, FILES) + strlen(FILES);
    const char *real_files = strstr(real, FILES) + strlen(FILES);

    return strstr(ours, known->shows) && !strstr(real, known->shows) &&
           (strstr(our_files, known->shows) || g_str_equal(our_files, real_files) ||
            (g_str_has_prefix(ours, REFUSED) && g_str_equal(our_files, fresh_tree)));
}

static void compare(const Case *item, Way way, const char *real)
{
    const Difference *known = &item->differences[way];
    g_autofree char *ours = find_outcome(item, way);

    if (g_str_equal(ours, real) && (!known->row || item->varies))
        return;
    if (!known->row)
        complain(item, way, "differs", ours, real);
    else if (!differs_as_known(known, ours, real))
        complain(item, way, "does not differ as its row says", ours, real);
}

/* A test has no argument, so it finds its topic by its own name. */
static void test_topic(void)
{
    const Topic *topic = TOPICS;

    while (!g_str_has_suffix(g_test_get_path(), topic->name))
        topic++;
    set_up();
    for (const Case *item = topic->cases; item->script; item++) {
        g_autofree char *real = find_outcome(item, WAY_REAL);

        if (!strstr(real, item->shows))
            complain(item, WAY_REAL, "does not do what the case is for", fresh_tree, real);
        compare(item, WAY_STAND_IN, real);
        if (!item->needs_bash)
            compare(item, WAY_COMPILED, real);
    }
    tear_down();
}

static void test_rows(void)
{
    g_autofree char *page = pbt_read(PBT_SOURCE "/data/man/planctl.1.in");
    g_auto(GStrv) sections = find_all(page, "^\\.SH DIFFERENCES FROM SUDO$((?s).*?)^\\.SH", 1);
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) rows = NULL;

    g_assert_nonnull(sections[0]);
    rows = find_all(sections[0], "^\\.TP\\n\\.B (.*)$", 1);
    for (const Topic *topic = TOPICS; topic->name; topic++) {
        for (const Case *item = topic->cases; item->script; item++) {
            for (Way way = 0; way < WAY_REAL; way++) {
                const char *row = item->differences[way].row;

                if (row && !g_strv_contains((const char *const *)rows, row))
                    g_test_fail_printf("planctl(1) has no row \"%s\"", row);
                if (row)
                    g_hash_table_add(shown, (gpointer)row);
            }
        }
    }
    for (gsize i = 0; rows[i]; i++) {
        if (!g_hash_table_contains(shown, rows[i]))
            g_test_fail_printf("no case shows the row \"%s\"", rows[i]);
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    for (const Topic *topic = TOPICS; topic->name; topic++) {
        g_autofree char *path =
            g_strconcat("/sudo-differential/only-the-manuals-rows-differ-in-", topic->name, NULL);

        pbt_add(path, test_topic);
    }
    pbt_add("/sudo-differential/each-difference-has-its-row-and-each-row-its-case", test_rows);
    return g_test_run();
}
