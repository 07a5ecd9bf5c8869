/* The workspace op. */
#include "confinement.h"

#define ZIP PBT_SCRATCH "/out.zip"
#define OUTSIDE "/home/alice/outside"

static void expect(const char *plan, const char *items)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", plan);

    pbt_assert_items(result, items);
}

/* Runs a zip step, has unzip test the archive, and compares its names. */
static JsonObject *expect_zip(const char *plan, const char *names)
{
    JsonObject *result = pbt_execute("alice", "%s", plan);

    pbt_save_output("alice", result, ZIP);
    pbt_shell("root", "unzip -t " ZIP);
    if (names)
        pbt_assert_prints("unzip -Z1 " ZIP " | paste -s -d ' '", names);
    return result;
}

static JsonObject *list(const char *plan)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", "%s", plan);

    pbt_assert_json(result, "{'state':'succeeded'}");
    return pbt_parse(pbt_string(result, "stdout"));
}

static void test_makes_renames_moves_and_deletes(void)
{
    pbt_workspace("echo 1 >a; echo 2 >b");
    expect(WORKSPACE("mkdir", ITEMS("'out','deep/er','-rf'")), "ok ok ok");
    expect(WORKSPACE("rename", ITEMS("'a'") TO("deep/c")), "ok");
    expect(WORKSPACE("move", ITEMS("'b','deep'") TO("out")), "ok ok");
    pbt_assert_tree(WS, "-rf out out/b out/deep out/deep/c out/deep/er");
    pbt_assert_prints("stat -c '%U %a' " WS "/out", "alice 755");

    expect(WORKSPACE("move", ITEMS("'out/deep/c'") TO(".")), "ok");
    pbt_shell("alice", "mkdir " WS "/out/.git && touch " WS "/out/.git/HEAD");
    expect(WORKSPACE("delete", ITEMS("'out','-rf'")), "ok ok");
    pbt_assert_tree(WS, "c");
    pbt_assert_file(WS "/c", "1\n");
}

static void test_refuses_outside_and_hidden_names(void)
{
    const char *const names[] = {"../out", OUTSIDE, ".secret", "a/.git/x", "a/../../out", ""};

    pbt_workspace("mkdir a; touch .secret ../out " OUTSIDE);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *item =
            pbt_refused("alice", "InvalidRequest", WORKSPACE("delete", ITEMS("'%s'")), names[i]);
        g_autofree char *to = pbt_refused("alice", "InvalidRequest",
                                          WORKSPACE("rename", ITEMS("'a'") TO("%s")), names[i]);
        pbt_assert_contains(item, "/items/0");
        pbt_assert_contains(to, "/to");
    }

    /* The step's program does not rely on that. */
    pbt_assert_prints("cd " WS "; set +e; exec 3>&1 4<. 2>/dev/null; h=" FILE_HELPER "; {"
                      " $h workspace delete '' ../out " OUTSIDE " .secret a/.. . '';"
                      " $h workspace move .. a; $h workspace rename .a a;"
                      " $h workspace mkdir '' ../new; $h workspace zip '' .secret >/dev/null;"
                      " true; } 3>&1 | uniq -c | xargs",
                      "10 bad-name");
    pbt_assert_tree("/home/alice", "out outside project project/.secret project/a");
}

static void test_follows_no_link(void)
{
    pbt_workspace("mkdir d " OUTSIDE "; touch f " OUTSIDE "/x; ln -s " OUTSIDE
                  " l; ln -s ../l d/l");
    expect(WORKSPACE("mkdir", ITEMS("'l/new','l'")), "link conflict");
    expect(WORKSPACE("move", ITEMS("'f'") TO("l")), "link");
    expect(WORKSPACE("move", ITEMS("'l/x'") TO(".")), "link");
    expect(WORKSPACE("list", ITEMS("'l','l/x'")), "link link");
    expect(WORKSPACE("zip", ITEMS("'l','l/x'")), "link link");
    expect(WORKSPACE("delete", ITEMS("'l/x','d','l'")), "link ok ok");
    pbt_assert_tree(WS, "f");
    pbt_assert_tree(OUTSIDE, "x");
}

static void test_enters_no_mount_point(void)
{
    pbt_workspace("mkdir -p d/m " OUTSIDE "; touch " OUTSIDE "/x");
    pbt_shell("root", "mount --bind " OUTSIDE " " WS "/d/m");
    expect(WORKSPACE("delete", ITEMS("'d/m/x','d'")), "mount-point mount-point");
    g_autoptr(JsonObject) zipped = expect_zip(WORKSPACE("zip", ""), "d/ d/m/");
    pbt_shell("root", "umount " WS "/d/m");
    pbt_assert_tree(OUTSIDE, "x");
}

static void test_overwrites_nothing_and_carries_on(void)
{
    pbt_workspace("mkdir -p out/empty empty; echo mine >a; echo theirs >out/a; touch b");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", WORKSPACE("move", ITEMS("'a','gone','empty','b'") TO("out")));

    pbt_assert_items(result, "conflict not-found conflict ok");
    pbt_assert_json(result, "{'exit_code':1,'steps':[{'items':[{'item':'a','ok':false},{},{},"
                            "{'item':'b','ok':true,'error':null}]}]}");
    expect(WORKSPACE("rename", ITEMS("'a'") TO("out/a")), "conflict");
    expect(WORKSPACE("mkdir", ITEMS("'a','a/b','c'")), "conflict not-a-folder ok");
    pbt_assert_tree(WS, "a c empty out out/a out/b out/empty");
    pbt_assert_file(WS "/a", "mine\n");
    pbt_assert_file(WS "/out/a", "theirs\n");
}

static void test_file_that_comes_at_the_last_moment_stays(void)
{
    pbt_workspace("echo mine >a");
    pbt_assert_prints("cd " WS "; ! " PBT_BIN
                      "/interrupt-at renameat2 'echo theirs >b' " FILE_HELPER
                      " workspace rename b a 3>&1 4<.",
                      "conflict");
    pbt_assert_file(WS "/a", "mine\n");
    pbt_assert_file(WS "/b", "theirs\n");
}

static void test_folder_cannot_move_into_itself(void)
{
    pbt_workspace("mkdir -p a/b ab");
    expect(WORKSPACE("move", ITEMS("'a'") TO("a")), "into-itself");
    expect(WORKSPACE("move", ITEMS("'a'") TO("a/b")), "into-itself");
    expect(WORKSPACE("rename", ITEMS("'a'") TO("a/b/c")), "into-itself");
    expect(WORKSPACE("move", ITEMS("'a'") TO("ab")), "ok");
    pbt_assert_tree(WS, "ab ab/a ab/a/b");
}

static void test_nothing_ends_up_deeper_than_eight(void)
{
    pbt_workspace("mkdir -p two three/.hidden; touch f two/f three/.hidden/f");
    expect(WORKSPACE("mkdir", ITEMS("'1/2/3/4/5/6/7/8','a/2/3/4/5/6/7/8/9'")), "ok too-deep");
    g_assert_false(pbt_exists(WS "/a"));
    expect(WORKSPACE("move", ITEMS("'f'") TO("1/2/3/4/5/6/7/8")), "too-deep");
    expect(WORKSPACE("rename", ITEMS("'two'") TO("1/2/3/4/5/6/7/x")), "too-deep");
    expect(WORKSPACE("move", ITEMS("'three','two'") TO("1/2/3/4/5/6")), "too-deep ok");
    g_assert_true(pbt_exists(WS "/three/.hidden/f"));
    g_assert_true(pbt_exists(WS "/1/2/3/4/5/6/two/f"));
}

static void test_endless_nesting_is_reported(void)
{
    pbt_workspace("mkdir -p .deep/$(printf 'd/%.0s' {1..300}) $(printf 'd/%.0s' {1..20})");
    g_autoptr(JsonObject) listed = list(WORKSPACE("list", ""));

    pbt_assert_json(listed, "{'total_complete':false}");
    expect(WORKSPACE("delete", ITEMS("'d'")), "ok");
}

static void test_list_hides_hidden_names_but_counts_them(void)
{
    pbt_workspace("mkdir -p .git/objects src/.cache; truncate -s 1000 .git/objects/x;"
                  "truncate -s 200 src/.cache/y; truncate -s 30 .env; truncate -s 4 src/a.c;"
                  "touch -d @1700000000 src/a.c; ln .env .same; ln -s /etc etc");
    g_autoptr(JsonObject) all = list(WORKSPACE("list", ""));
    g_autoptr(JsonObject) part = list(WORKSPACE("list", ITEMS("'src'")));

    pbt_assert_json(all, "{'total_bytes':1234,'total_complete':true,'entries':["
                         "{'path':'etc','type':'link'},{'path':'src','type':'folder'},"
                         "{'path':'src/a.c','type':'file','size':4,'modified':1700000000}]}");
    pbt_assert_json(part, "{'total_bytes':1234,'entries':[{'path':'src/a.c'}]}");
}

static void test_list_is_json_whatever_the_names(void)
{
    pbt_workspace(": >$'a\"\\\\\\n\\e' >$'b\\xff' >cé😀");
    g_autoptr(JsonObject) listed = list(WORKSPACE("list", ""));

    g_assert_cmpstr(pbt_string(listed, "entries.0.path"), ==, "a\"\\\n\033");
    g_assert_cmpstr(pbt_string(listed, "entries.1.path"), ==, "b\uFFFD");
    g_assert_cmpstr(pbt_string(listed, "entries.2.path"), ==, "cé😀");
}

static void test_zip_unpacks_to_the_same_files(void)
{
    pbt_workspace("mkdir -p d/empty; head -c 400000 /dev/urandom >d/big; touch d/none;"
                  "install /dev/null run; ln run twin; echo x >d/é");
    g_autoptr(JsonObject) all = expect_zip(WORKSPACE("zip", ""), NULL);
    pbt_assert_json(all, "{'state':'succeeded','stderr':''}");
    pbt_shell("root",
              "cd " PBT_SCRATCH " && unzip -d x " ZIP " && diff -r x " WS " && test -x x/run");

    g_autoptr(JsonObject) some = expect_zip(
        WORKSPACE("zip", ITEMS("'d/empty','gone','run','run','d/empty/gone'")), "d/empty/ run");
    pbt_assert_items(some, "ok not-found ok ok not-found");
}

static void test_zip_of_nothing_is_a_zip(void)
{
    pbt_workspace("true");
    g_autoptr(JsonObject) result = expect_zip(WORKSPACE("zip", ""), "./");

    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_zip_holds_nothing_from_outside(void)
{
    pbt_workspace("mkdir " OUTSIDE " .git; echo secret | tee .env .git/x " OUTSIDE "/x; touch kept;"
                  "ln -s " OUTSIDE " folder; ln -s " OUTSIDE "/x file; ln " OUTSIDE "/x hard;"
                  "mkfifo fifo");
    g_autoptr(JsonObject) result = expect_zip(AS_ROOT(WORKSPACE("zip", "")), "kept");

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_assert_contains(pbt_string(result, "stderr"), "left out hard");

    pbt_shell("alice", ": >" WS "/'a\\..\\..\\x' >" WS "/$'\\xff'");
    g_autoptr(JsonObject) odd = expect_zip(WORKSPACE("zip", ""), "kept");
    pbt_assert_json(odd, "{'state':'failed'}");
}

static void test_zip_does_not_hold_itself(void)
{
    pbt_workspace("touch a");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", TO_FILE(WS "/all.zip", WORKSPACE("zip", "")));

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_assert_prints("unzip -Z1 " WS "/all.zip", "a");
}

static char *numbered(const char *prefix, int count)
{
    GString *items = g_string_new(NULL);

    for (int i = 1; i <= count; i++)
        g_string_append_printf(items, "%s'%s%d'", i > 1 ? "," : "", prefix, i);
    return g_string_free(items, FALSE);
}

static void test_root_stays_inside_while_a_folder_is_swapped_for_a_link(void)
{
    g_autofree char *files = numbered("top/d/f", 200);
    g_autofree char *folders = numbered("top/d/new", 200);
    g_autofree char *loose = numbered("loose", 200);
    const char *const before = "find " OUTSIDE " -type f -size +0 | wc -l; ls " OUTSIDE " | wc -l";

    pbt_workspace("mkdir -p top/d " OUTSIDE "; touch top/d/f{1..200} loose{1..200}; ln -s " OUTSIDE
                  " top/l; echo secret | tee " OUTSIDE "/{f{1..200},secret}");
    g_autoptr(PbtProcess) swapper = pbt_start_swapping("alice", WS "/top/d", WS "/top/l");
    for (int round = 0; round < 5; round++) {
        g_autoptr(JsonObject) listed = pbt_execute("alice", AS_ROOT(WORKSPACE("list", "")));
        g_autoptr(JsonObject) zipped = expect_zip(AS_ROOT(WORKSPACE("zip", "")), NULL);

        pbt_assert_lacks(pbt_string(listed, "stdout"), "secret");
        pbt_assert_prints("unzip -p " ZIP, "");
    }

    /* clang-format off */
    g_autoptr(JsonObject) changed = pbt_execute("alice", AS_ROOT(EACH(
        WORKSPACE("mkdir", ITEMS("%s")) ","
        WORKSPACE("move", ITEMS("%s") TO("top/d")) ","
        WORKSPACE("move", ITEMS("%s") TO(".")) ","
        WORKSPACE("delete", ITEMS("%s,'top'")))), folders, loose, files, files);
    /* clang-format on */
    pbt_assert_contains(pbt_string(changed, "stderr"), "a link may lead out");
    pbt_assert_prints(before, "201\n201");
}

/* The same without luck: the swap comes just before each system call in turn. */
static void test_no_moment_of_a_swap_leads_outside(void)
{
    pbt_workspace("mkdir " OUTSIDE "; echo secret >" OUTSIDE "/f");
    pbt_shell("alice",
              "cd " WS "; for action in \"delete '' d\" 'move . d/f' \"mkdir '' d/x/y\""
              " \"zip '' d\"; do for ((n = 1, status = 0; status != 99; n++)); do"
              "  rm -rf ./*; mkdir d; touch d/f; status=0;"
              "  eval \"" PBT_BIN "/interrupt-at $n '! test -d d || mv d was; ln -s " OUTSIDE
              " d' " FILE_HELPER " workspace $action\" >../out 3>/dev/null 4<. || status=$?;"
              "  [[ $status =~ ^(0|1|99)$ && $(echo " OUTSIDE "/*) == " OUTSIDE "/f ]] || exit 1;"
              "  [[ ! -s ../out || ! $(unzip -p ../out) ]] || exit 1;"
              "done; ((n > 10)) || exit 1; done");
}

static void test_changes_wait_for_a_sandboxed_step(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_workspace("mkfifo go; mkdir ../other");
    g_autofree char *build = pbt_submit(alice, SANDBOX(SH("touch started; cat go; touch built")));
    PBT_WAIT_UNTIL(pbt_exists(WS "/started"));
    g_autofree char *rename = pbt_submit(alice, WORKSPACE("rename", ITEMS("'built'") TO("done")));
    g_autofree char *doomed = pbt_submit(alice, WORKSPACE("mkdir", ITEMS("'never'")));

    expect(WORKSPACE_IN("/home/alice/other", "mkdir", ITEMS("'free'")), "ok");
    g_autoptr(GVariant) reply = pbt_call(alice, doomed, "Cancel", NULL, NULL);
    g_autoptr(JsonObject) cancelled = pbt_wait(alice, doomed);
    pbt_assert_json(cancelled, "{'state':'cancelled'}");

    pbt_shell("alice", ": >" WS "/go");
    g_autoptr(JsonObject) renamed = pbt_wait(alice, rename);
    pbt_assert_items(renamed, "ok");
    pbt_assert_tree(WS, "done go started");
}

static void test_stages_of_a_pipe_share_the_lock(void)
{
    pbt_workspace("head -c 1000000 /dev/urandom >big");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", PIPE(
        WORKSPACE("zip", ITEMS("'big'")) ","
        SANDBOX(RUN("'cat'")) ","
        SEQ(WORKSPACE("mkdir", ITEMS("'out'")) "," SANDBOX(SH("cat >out/big.zip")))));
    /* clang-format on */

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_shell("root", "unzip -t " WS "/out/big.zip");
}

static void test_reading_and_changing_are_authorized_apart(void)
{
    pbt_workspace("touch a");
    pbt_rule("return id == 'write-file' ? NO : YES;");
    g_autoptr(JsonObject) listed = list(AS_ROOT(WORKSPACE("list", "")));
    g_autoptr(JsonObject) deleted =
        pbt_execute("alice", AS_ROOT(WORKSPACE("delete", ITEMS("'a'"))));
    g_autoptr(JsonObject) foreign = pbt_execute("bob", WORKSPACE("list", ""));

    pbt_assert_json(deleted, "{'state':'denied'}");
    pbt_assert_json(foreign, "{'state':'failed','stdout':'','steps':[{'state':'not-started'}]}");
    pbt_assert_tree(WS, "a");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/workspace/makes-renames-moves-and-deletes", test_makes_renames_moves_and_deletes);
    pbt_add("/workspace/refuses-outside-and-hidden-names", test_refuses_outside_and_hidden_names);
    pbt_add("/workspace/follows-no-link", test_follows_no_link);
    pbt_add("/workspace/enters-no-mount-point", test_enters_no_mount_point);
    pbt_add("/workspace/overwrites-nothing-and-carries-on", test_overwrites_nothing_and_carries_on);
    pbt_add("/workspace/file-that-comes-at-the-last-moment-stays",
            test_file_that_comes_at_the_last_moment_stays);
    pbt_add("/workspace/folder-cannot-move-into-itself", test_folder_cannot_move_into_itself);
    pbt_add("/workspace/nothing-ends-up-deeper-than-eight", test_nothing_ends_up_deeper_than_eight);
    pbt_add("/workspace/endless-nesting-is-reported", test_endless_nesting_is_reported);
    pbt_add("/workspace/list-hides-hidden-names-but-counts-them",
            test_list_hides_hidden_names_but_counts_them);
    pbt_add("/workspace/list-is-json-whatever-the-names", test_list_is_json_whatever_the_names);
    pbt_add("/workspace/zip-unpacks-to-the-same-files", test_zip_unpacks_to_the_same_files);
    pbt_add("/workspace/zip-of-nothing-is-a-zip", test_zip_of_nothing_is_a_zip);
    pbt_add("/workspace/zip-holds-nothing-from-outside", test_zip_holds_nothing_from_outside);
    pbt_add("/workspace/zip-does-not-hold-itself", test_zip_does_not_hold_itself);
    pbt_add("/workspace/root-stays-inside-while-a-folder-is-swapped-for-a-link",
            test_root_stays_inside_while_a_folder_is_swapped_for_a_link);
    pbt_add("/workspace/no-moment-of-a-swap-leads-outside", test_no_moment_of_a_swap_leads_outside);
    pbt_add("/workspace/changes-wait-for-a-sandboxed-step", test_changes_wait_for_a_sandboxed_step);
    pbt_add("/workspace/stages-of-a-pipe-share-the-lock", test_stages_of_a_pipe_share_the_lock);
    pbt_add("/workspace/reading-and-changing-are-authorized-apart",
            test_reading_and_changing_are_authorized_apart);
    return g_test_run();
}
