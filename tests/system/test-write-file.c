/* write-file and edit-file. */
#include "confinement.h"

#define WRITE(path, text, more) "{'op':'write-file','path':'" path "','text':'" text "'" more "}"
#define REPLACE(path, text, more) WRITE(path, text, ",'if_exists':'replace'" more)
#define EDIT(path, old, new) "{'op':'edit-file','path':'" path "','old':'" old "','new':'" new "'}"
#define CONF PBT_SCRATCH "/app.conf"
#define SECRET PBT_SCRATCH "/secret"

static void succeeds(const char *plan)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", plan);

    pbt_assert_json(result, "{'state':'succeeded','stderr':''}");
}

static void fails(const char *plan, const char *why)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", plan);

    pbt_assert_json(result, "{'state':'failed','exit_code':1}");
    pbt_assert_contains(pbt_string(result, "stderr"), why);
}

static void test_writes_a_new_file_as_the_identity_in_force(void)
{
    pbt_allow_all();
    succeeds(AS_ROOT(WRITE(CONF, "port = 80\\n\\u001b$HOME é", "")));
    pbt_assert_file(CONF, "port = 80\n\033$HOME é");
    pbt_assert_prints("stat -c '%U %a' " CONF, "root 644");

    succeeds(CHDIR("/home/alice", WRITE("run", "", ",'mode':'0775'")));
    pbt_assert_prints("stat -c '%U %a %s' /home/alice/run", "alice 775 0");
    fails(WRITE(SECRET, "x", ""), "Permission denied");
    fails(WRITE("/home/alice/missing/file", "x", ""), "No such file or directory");
}

static void test_approver_sees_path_mode_content_and_diff(void)
{
    g_autoptr(JsonObject) preview = pbt_check(
        "alice", AS_ROOT(SEQ(WRITE(CONF, "one\\ntwo\\u001b[2J\\n",
                                   ",'mode':'0640'") "," EDIT(SECRET, "before", "after"))));
    const char *const parts[] = {CONF, "0640", "| one\n", "| two", SECRET, "- before", "+ after"};

    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        pbt_assert_contains(pbt_string(preview, "text"), parts[i]);
    pbt_assert_lacks(pbt_string(preview, "text"), "\033");
    pbt_assert_json(preview, "{'decision':'ask'}");
}

static void test_rule_for_commands_allows_no_writing(void)
{
    pbt_write("root", CONF, 0644, "old");
    pbt_rule("return id == 'write-file' ? NO : YES;");
    g_autoptr(JsonObject) written = pbt_execute("alice", AS_ROOT(REPLACE(CONF, "new", "")));
    g_autoptr(JsonObject) edited = pbt_execute("alice", AS_ROOT(EDIT(CONF, "old", "new")));

    pbt_assert_json(written, "{'state':'denied'}");
    pbt_assert_json(edited, "{'state':'denied'}");
    pbt_assert_file(CONF, "old");
}

static void test_overwrites_only_when_told_to(void)
{
    pbt_allow_all();
    pbt_write("root", CONF, 0644, "old");
    fails(AS_ROOT(WRITE(CONF, "new", "")), "it exists");
    pbt_assert_file(CONF, "old");
    succeeds(AS_ROOT(REPLACE(CONF, "new", "")));
    pbt_assert_file(CONF, "new");
    succeeds(AS_ROOT(REPLACE(SECRET, "first", "")));
    pbt_assert_tree(PBT_SCRATCH, "app.conf secret");
}

static void test_keeps_owner_mode_and_access_list(void)
{
    pbt_allow_all();
    pbt_write("postgres", CONF, 0640, "old");
    pbt_write("root", SECRET, 0640, "old");
    pbt_shell("root", "setfacl -m u:bob:r " CONF " && setfacl -d -m u:alice:rw " PBT_SCRATCH);

    succeeds(AS_ROOT(SEQ(
        REPLACE(CONF, "new", "") "," EDIT(CONF, "new", "newer") "," REPLACE(SECRET, "new", ""))));
    pbt_shell("root", "setfacl -k " PBT_SCRATCH);
    pbt_assert_file(CONF, "newer");
    pbt_assert_prints("stat -c '%U:%G %a' " CONF, "postgres:postgres 640");
    pbt_assert_prints("getfacl -cp " CONF " " SECRET " | grep -e alice -e bob", "user:bob:r--");

    succeeds(AS_ROOT(REPLACE(CONF, "new", ",'mode':'0600'")));
    pbt_assert_prints("stat -c '%U %a' " CONF, "postgres 600");
}

static void test_refuses_what_would_change_the_owner(void)
{
    pbt_allow_all();
    pbt_write("bob", "/home/alice/bobs", 0666, "old");
    fails(REPLACE("/home/alice/bobs", "new", ""), "cannot be kept");
    pbt_assert_file("/home/alice/bobs", "old");
}

static void test_edit_needs_exactly_one_occurrence(void)
{
    pbt_allow_all();
    pbt_write("root", CONF, 0644, "aaa\nport = 80\n");
    fails(AS_ROOT(EDIT(CONF, "port = 81", "x")), "does not occur");
    fails(AS_ROOT(EDIT(CONF, "aa", "x")), "more than once");
    fails(AS_ROOT(EDIT(SECRET, "a", "x")), "No such file");
    pbt_assert_file(CONF, "aaa\nport = 80\n");

    succeeds(AS_ROOT(SEQ(EDIT(CONF, "80\\n", "$1 & .*") "," EDIT(CONF, "aaa\\n", ""))));
    pbt_assert_file(CONF, "port = $1 & .*");
}

static void test_edit_keeps_bytes_that_are_not_text(void)
{
    pbt_allow_all();
    pbt_shell("root", "printf '\\0\\377old\\0' >" CONF);
    succeeds(AS_ROOT(EDIT(CONF, "old", "new")));
    pbt_shell("root", "printf '\\0\\377new\\0' | cmp - " CONF);
}

static void test_edit_names_line_ends_and_encodings(void)
{
    static const char *const cases[][3] = {
        {"a\\r\\nb\\r\\n", AS_ROOT(EDIT(CONF, "a\\nb", "c")), "the file has CRLF (\\r\\n)"},
        {"z\\r\\na\\r\\n", AS_ROOT(EDIT(CONF, "a\\n", "c")), "the file has CRLF (\\r\\n)"},
        {"a\\rb\\r", AS_ROOT(EDIT(CONF, "a\\nb", "c")), "the file has CR (\\r)"},
        {"a\\nb\\n", AS_ROOT(EDIT(CONF, "a\\r\\nb", "c")), "the file has LF (\\n)"},
        {"a\\r\\nb\\n", AS_ROOT(EDIT(CONF, "a\\nb\\n", "c")), "a mix of"},
        {"a\\r\\nb\\r\\n", AS_ROOT(EDIT(CONF, "a\\nc", "c")), "read the file again"},
        {"\\377\\376a\\0b\\0", AS_ROOT(EDIT(CONF, "ab", "c")), "UTF-16"},
        {"caf\\351\\n", AS_ROOT(EDIT(CONF, "café", "c")), "not UTF-8"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pbt_shell("root", "printf '%s' >" CONF, cases[i][0]);
        fails(cases[i][1], cases[i][2]);
        pbt_shell("root", "printf '%s' | cmp - " CONF, cases[i][0]);
    }
    pbt_write("root", CONF, 0644, "a\r\nb\r\n");
    succeeds(AS_ROOT(EDIT(CONF, "a\\r\\nb", "c\\r\\nd")));
    pbt_assert_file(CONF, "c\r\nd\r\n");
}

static void test_names_a_mount_point(void)
{
    pbt_allow_all();
    pbt_write("root", CONF, 0644, "beneath");
    pbt_write("root", SECRET, 0644, "old");
    pbt_shell("root", "mount --bind " SECRET " " CONF);
    fails(AS_ROOT(EDIT(CONF, "old", "new")), "it is a mount point");
    fails(AS_ROOT(REPLACE(CONF, "new", "")), "use a redirect");
    pbt_assert_file(CONF, "old");
    succeeds(AS_ROOT(TO_FILE(CONF, RUN("'printf','new'"))));
    pbt_assert_file(SECRET, "new");

    pbt_shell("root", "mount -o remount,bind,ro " CONF);
    fails(AS_ROOT(EDIT(CONF, "new", "newer")), "mounted read-only");
    pbt_shell("root", "umount " CONF);
    pbt_assert_tree(PBT_SCRATCH, "app.conf secret");
}

static void test_follows_a_link_that_only_root_could_make(void)
{
    pbt_allow_all();
    pbt_write("root", SECRET, 0644, "old");
    pbt_shell("root", "ln -s secret " CONF);
    succeeds(AS_ROOT(EDIT(CONF, "old", "new")));
    pbt_assert_file(SECRET, "new");
    pbt_assert_prints("readlink " CONF, "secret");
}

static void test_root_refuses_what_could_be_planted(void)
{
    pbt_allow_all();
    pbt_write("root", SECRET, 0600, "old");
    pbt_shell("alice", "ln -s " SECRET " link && ln -s " PBT_SCRATCH " up && mkfifo fifo");
    /* As alice could, where fs.protected_hardlinks is off or by moving a file of root's. */
    pbt_shell("root", "ln " SECRET " /home/alice/hard && cp " SECRET
                      " /home/alice/id && chmod 4755 /home/alice/id");
    pbt_shell("root", "install -d -m 1777 " PBT_SCRATCH "/shared");
    pbt_write("alice", PBT_SCRATCH "/shared/key", 0600, "old");

    fails(AS_ROOT(REPLACE("/home/alice/link", "new", "")), "planted");
    fails(AS_ROOT(EDIT("/home/alice/link", "old", "new")), "planted");
    fails(AS_ROOT(WRITE("/home/alice/up/new", "new", "")), "planted");
    fails(AS_ROOT(EDIT("/home/alice/fifo", "old", "new")), "not a regular file");
    fails(AS_ROOT(EDIT("/home/alice/hard", "old", "new")), "hard links");
    fails(AS_ROOT(REPLACE("/home/alice/id", "new", "")), "set-user-ID");
    fails(AS_ROOT(REPLACE(PBT_SCRATCH "/shared/key", "new", "")), "shared directory");
    pbt_assert_tree(PBT_SCRATCH, "secret shared shared/key");
    pbt_assert_prints("cat " SECRET " /home/alice/{hard,id} " PBT_SCRATCH "/shared/key",
                      "oldoldoldold");
}

static void test_refuses_devices_and_kernel_settings(void)
{
    pbt_allow_all();
    fails(AS_ROOT(REPLACE("/dev/null", "x", "")), "not a regular file");
    fails(AS_ROOT(REPLACE("/proc/sys/kernel/hostname", "x", "")), "use a redirect");
}

static void test_root_is_not_led_astray_by_a_swapped_directory(void)
{
    g_autoptr(GString) steps = g_string_new(RUN("'true'"));

    pbt_workspace("mkdir real; ln -s " PBT_SCRATCH " other");
    pbt_write("root", SECRET, 0600, "old");
    for (int i = 0; i < 30; i++)
        g_string_append(steps, "," REPLACE(WS "/real/secret", "new", ""));

    g_autoptr(PbtProcess) swapper = pbt_start_swapping("alice", WS "/real", WS "/other");
    g_autoptr(JsonObject) result = pbt_execute("alice", AS_ROOT(EACH("%s")), steps->str);
    pbt_assert_contains(pbt_string(result, "stderr"), "planted");
    pbt_assert_file(SECRET, "old");
    pbt_assert_tree(PBT_SCRATCH, "secret");
}

static void test_full_disk_leaves_the_old_file(void)
{
    g_autofree char *text = g_strnfill(100 * 1000, 'x');
    g_autofree char *replace = g_strdup_printf(AS_ROOT(REPLACE(CONF, "%s", "")), text);
    g_autofree char *edit = g_strdup_printf(AS_ROOT(EDIT(CONF, "old", "%s")), text);
    g_autofree char *create = g_strdup_printf(AS_ROOT(WRITE(SECRET, "%s", "")), text);

    pbt_allow_all();
    pbt_shell("root", "mount -t tmpfs -o size=64k,mode=755 small " PBT_SCRATCH);
    pbt_write("root", CONF, 0644, "old");
    fails(replace, "No space left");
    fails(edit, "No space left");
    fails(create, "No space left");
    pbt_assert_file(CONF, "old");
    pbt_assert_tree(PBT_SCRATCH, "app.conf");
    pbt_shell("root", "umount " PBT_SCRATCH);
}

/* The step's program is started directly from here on, to be held at an exact moment. */
static PbtProcess *interrupt(const char *when, const char *command, const char *input,
                             const char *arguments)
{
    g_autofree char *line =
        g_strdup_printf("printf '%s' | " PBT_BIN "/interrupt-at %s '%s' " FILE_HELPER " %s", input,
                        when, command, arguments);

    return pbt_run("root", NULL, PBT_ARGV("sh", "-c", line));
}

static void kill_before_each_call(const char *signal, const char *input, const char *arguments)
{
    g_autofree char *command = g_strdup_printf("kill -%s $1", signal);
    guint old = 0;
    guint new = 0;

    for (int status = -1; status != 99;) {
        g_autofree char *when = g_strdup_printf("%u", old + new + 1);

        pbt_write("root", CONF, 0644, "old");
        g_autoptr(PbtProcess) step = interrupt(when, command, input, arguments);
        g_autofree char *content = pbt_read(CONF);

        status = step->status;
        g_assert_true(g_str_equal(content, "old") || g_str_equal(content, "new"));
        *(g_str_equal(content, "old") ? &old : &new) += 1;
    }
    g_assert_cmpuint(old, >, 10);
    g_assert_cmpuint(new, >, 1);
}

static void test_killed_step_leaves_the_old_file_or_the_new(void)
{
    kill_before_each_call("TERM", "new", "write " CONF " - replace");
    pbt_assert_tree(PBT_SCRATCH, "app.conf");

    /* Only between its last two calls does the new file have a second name, and it is whole. */
    kill_before_each_call("KILL", "old\\0new", "edit " CONF);
    pbt_assert_prints("cat " PBT_SCRATCH "/.planbroker-*", "new");
}

static void test_file_that_comes_at_the_last_moment_stays(void)
{
    g_autoptr(PbtProcess) written =
        interrupt("linkat", "printf theirs >" CONF, "new", "write " CONF " - fail");
    pbt_assert_status(written, 1);
    pbt_assert_file(CONF, "theirs");

    g_autoptr(PbtProcess) edited =
        interrupt("fsync", "printf , >>" CONF, "theirs\\0new", "edit " CONF);
    pbt_assert_status(edited, 1);
    pbt_assert_contains(edited->err, "changed it meanwhile");
    pbt_assert_file(CONF, "theirs,");
    pbt_assert_tree(PBT_SCRATCH, "app.conf");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/write-file/writes-a-new-file-as-the-identity-in-force",
            test_writes_a_new_file_as_the_identity_in_force);
    pbt_add("/write-file/approver-sees-path-mode-content-and-diff",
            test_approver_sees_path_mode_content_and_diff);
    pbt_add("/write-file/rule-for-commands-allows-no-writing",
            test_rule_for_commands_allows_no_writing);
    pbt_add("/write-file/overwrites-only-when-told-to", test_overwrites_only_when_told_to);
    pbt_add("/write-file/keeps-owner-mode-and-access-list", test_keeps_owner_mode_and_access_list);
    pbt_add("/write-file/refuses-what-would-change-the-owner",
            test_refuses_what_would_change_the_owner);
    pbt_add("/write-file/edit-needs-exactly-one-occurrence",
            test_edit_needs_exactly_one_occurrence);
    pbt_add("/write-file/edit-keeps-bytes-that-are-not-text",
            test_edit_keeps_bytes_that_are_not_text);
    pbt_add("/write-file/edit-names-line-ends-and-encodings",
            test_edit_names_line_ends_and_encodings);
    pbt_add("/write-file/names-a-mount-point", test_names_a_mount_point);
    pbt_add("/write-file/follows-a-link-that-only-root-could-make",
            test_follows_a_link_that_only_root_could_make);
    pbt_add("/write-file/root-refuses-what-could-be-planted",
            test_root_refuses_what_could_be_planted);
    pbt_add("/write-file/refuses-devices-and-kernel-settings",
            test_refuses_devices_and_kernel_settings);
    pbt_add("/write-file/root-is-not-led-astray-by-a-swapped-directory",
            test_root_is_not_led_astray_by_a_swapped_directory);
    pbt_add("/write-file/full-disk-leaves-the-old-file", test_full_disk_leaves_the_old_file);
    pbt_add("/write-file/killed-step-leaves-the-old-file-or-the-new",
            test_killed_step_leaves_the_old_file_or_the_new);
    pbt_add("/write-file/file-that-comes-at-the-last-moment-stays",
            test_file_that_comes_at_the_last_moment_stays);
    return g_test_run();
}
