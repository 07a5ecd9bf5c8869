#include "changing.h"

#include "build-config.h"

#define HELPER PB_PKGLIBEXECDIR "/copy-helper"
#define NOTES "/run/interrupted-helper"

void make_files(void)
{
    pbt_shell("root", "seq 20 >" CONF "; chmod 644 " CONF);
    pbt_write("root", KEY, 0600, SECRET_TEXT "\n");
}

void make_tree(void)
{
    make_files();
    pbt_shell("root", "cd " PBT_SCRATCH "; mkdir -p tree/sub tree/empty; cd tree\n"
                      "echo one >a; ln a hard; ln -s a soft; ln -s nowhere broken; mkfifo fifo\n"
                      "head -c 70000 /dev/urandom >sub/binary; : >$'sub/odd \\xff\\nname'\n"
                      "cp /bin/true sub/program; chown bob:admin sub/binary soft -h\n"
                      "chmod 4750 sub/program; chmod 2750 sub; touch -d 2001-02-03 sub/binary\n"
                      "setfacl -m u:bob:r a; setfacl -d -m u:bob:r empty\n"
                      "setfattr -n trusted.note -v kept sub/binary sub");
}

char *fingerprint(const char *directory)
{
    return pbt_shell_output(
        "root",
        "cd %s; { find . ! -name gate-* \\( -type f -printf '%%p %%m %%u:%%g %%n %%T@\\n' -exec "
        "sha256sum {} + -o -printf '%%p %%y %%m %%u:%%g %%l\\n' \\)\n"
        "getfattr -RPh -d -m - -e hex . | paste -s | sed 's/# file/\\n/g; s/\\s*$//mg'\n"
        "} | cat -v | LC_ALL=C sort",
        directory);
}

void assert_fingerprint_at(const char *place, const char *expected)
{
    g_autofree char *now = fingerprint(PBT_SCRATCH);

    if (!g_str_equal(now, expected))
        g_error("%s: the files are\n%s\nand should be\n%s", place, now, expected);
}

JsonObject *run_there_argv(const char *const *argv)
{
    g_autoptr(PbtProcess) run = pbt_run("alice", NULL, argv);

    g_assert_cmpstr(run->out[0] ? "" : run->err, ==, "");
    return pbt_parse(run->out);
}

void assert_success(const char *job)
{
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'state':'succeeded'}");
}

char *change(const char *script)
{
    g_autoptr(JsonObject) result = run_there("-c", script);

    pbt_assert_json(result, "{'state':'succeeded'}");
    return g_strdup(pbt_string(result, "job"));
}

char *undo(const char *job)
{
    g_autoptr(PbtProcess) run = pbt_planctl("alice", "undo", "--json", job);

    pbt_assert_status(run, 0);
    g_autoptr(JsonObject) result = pbt_parse(run->out);
    return g_strdup(pbt_string(result, "job"));
}

void assert_no_undo(const char *job, const char *words)
{
    g_autofree char *before = fingerprint(PBT_SCRATCH);
    g_autoptr(PbtProcess) run = pbt_planctl("alice", "undo", job);

    pbt_assert_contains(run->err, words);
    g_assert_cmpint(run->status, !=, 0);
    assert_fingerprint(before);
}

void interrupt_helper(const char *verb, int turn, const char *when, const char *command)
{
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\n"
        "[ $1 = %s ] && echo >>" NOTES "/turns && [ $(wc -l <" NOTES "/turns) = %d ] ||\n"
        "    exec " NOTES "/real \"$@\"\n"
        "exec " PBT_BIN "/interrupt-at %s 'touch " NOTES "/came; %s' " NOTES "/real \"$@\"\n",
        verb, turn, when, command);

    pbt_shell("root",
              "mkdir " NOTES "; mount -t tmpfs notes " NOTES "; cp " HELPER " " NOTES "/real");
    pbt_write("root", NOTES "/script", 0755, script);
    pbt_shell("root", "mount --bind " NOTES "/script " HELPER);
}

gboolean release_helper(void)
{
    const gboolean came = pbt_exists(NOTES "/came");

    pbt_shell("root", "umount --lazy " HELPER " " NOTES "; rmdir " NOTES);
    return came;
}
