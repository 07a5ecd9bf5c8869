/* Every command, plan, rule and link that a page shows. A new page needs no change here.
 *
 * A request, and the input of "planctl run" or "planctl check", goes through the real broker's
 * Check. Any other planctl line must have a real command and real options, and any other program
 * must exist. Each fault is reported, not only the first. */
#include "client.h"
#include "page.h"

#include <glob.h>
#include <string.h>
#include <sys/wait.h>

/* Commands are checked here, beside links to all that the checkout has at its top. */
#define WORK "/home/alice/work"

/* Programs that pages name and the test machine lacks. */
#define ELSEWHERE                                                                                  \
    "claude codex gemini dnf meson ninja nginx openssl psql pg_dump lintian dpkg-buildpackage "    \
    "planbroker-review"

typedef struct {
    const char *path;
    const char *text; /* the block or the prose that is being checked */
    char *request;    /* the last one that the page has shown */
} Page;

G_GNUC_PRINTF(2, 3)
static void complain(const Page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("%s: %s\n", page->path, fault);
    g_test_fail();
}

static PbtProcess *run_in_work(const char *input, const char *const *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, "env", "-C", WORK, NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return pbt_run("alice", input, (const char *const *)argv);
}

/* The container has no cgroup controllers, which is the last thing that the broker looks at. A page
 * may also show a refusal, if it shows the real message. */
static void expect_valid(const Page *page, const char *input, const char *const *argv)
{
    g_autoptr(PbtProcess) check = run_in_work(input, argv);
    g_autofree char *message = squeeze(check->err);
    g_autofree char *shown = squeeze(page->text);
    g_autofree char *line = g_strjoinv(" ", (char **)argv);

    if (check->status != 0 && !strstr(message, "this machine cannot enforce the limit") &&
        !(*message && strstr(shown, message)))
        complain(page, "%s: %s\n%s", line, message, input ? input : "");
}

static void check_json(Page *page)
{
    g_autoptr(JsonNode) json = json_from_string(page->text, NULL);
    JsonObject *object = json && JSON_NODE_HOLDS_OBJECT(json) ? json_node_get_object(json) : NULL;

    if (!json) {
        complain(page, "this is not JSON:\n%s", page->text);
    } else if (object && !pbt_find(object, "digest") &&
               (pbt_find(object, "op") || pbt_find(object, "plan") ||
                pbt_find(object, "pipeline"))) {
        expect_valid(page, page->text, PBT_ARGV("planctl", "check", "-"));
        g_free(page->request);
        page->request = g_strdup(page->text);
    }
}

static void check_options(const Page *page, char **words, const char *command, const char *help)
{
    for (; *words && !g_str_equal(*words, "--"); words++) {
        g_autofree char *option = g_strndup(*words, strcspn(*words, "="));
        g_autofree char *escaped = g_regex_escape_string(option, -1);
        g_autofree char *pattern = g_strdup_printf("(^|[^\\w-])%s($|[^\\w-])", escaped);

        if (g_regex_match_simple("^--?[a-zA-Z]", option, 0, 0) &&
            !g_regex_match_simple(pattern, help, 0, 0))
            complain(page, "%s has no option %s", command, option);
    }
}

static char **skip_host(char **words)
{
    if (words[0] && g_str_has_prefix(words[0], "--host="))
        return words + 1;
    return words[0] && words[1] && g_str_equal(words[0], "--host") ? words + 2 : words;
}

/* `words` follow "planctl". */
static void check_usage(const Page *page, char **words)
{
    static const char *const NOT_LISTED[] = {"--host", "--version", "--help", "help",
                                             "relay",  "hook",      NULL};

    words = skip_host(words);
    if (!*words || g_strv_contains(NOT_LISTED, *words))
        return;

    g_autoptr(PbtProcess) help = pbt_planctl("alice", "help", *words);
    if (help->status != 0)
        complain(page, "planctl has no command %s", *words);
    else if (!g_str_equal(*words, "sudo"))
        check_options(page, words + 1, *words, help->out);
}

static char *expand(const char *word)
{
    g_autofree char *at_home = replace_all(word, "^(~|\\$HOME)(?=/)", "/home/alice");

    return replace_all(at_home, "^\\$PWD", WORK "/project");
}

/* A request file that is nowhere to be found stands for the one that the page has shown. */
static void check_plan(const Page *page, char **words, const char *input)
{
    const char *request = page->request ? page->request : "{\"pipeline\": [[\"true\"]]}";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    gboolean in_options = TRUE;

    g_strv_builder_add_many(builder, "planctl", "check", NULL);
    for (; *(words = in_options ? skip_host(words) : words); words++) {
        g_autofree char *word = expand(*words);
        g_autofree char *path = g_canonicalize_filename(word, WORK);

        in_options &= !g_str_equal(word, "--");
        if (in_options && g_regex_match_simple("^[\\w-]+\\.json$", word, 0, 0) && !pbt_exists(path))
            g_strv_builder_add(builder, "-");
        else if (!in_options || !g_str_equal(word, "--detach"))
            g_strv_builder_add(builder, word);
    }

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    expect_valid(page, input ? input : request, (const char *const *)argv);
}

static void check_planctl(const Page *page, char **words, const char *input)
{
    char **command = skip_host(words);

    if (*command && (g_str_equal(*command, "run") || g_str_equal(*command, "check")))
        check_plan(page, command + 1, input);
    else
        check_usage(page, words);
}

static void check_program(const Page *page, char **words)
{
    g_autoptr(PbtProcess) found =
        run_in_work(NULL, PBT_ARGV("bash", "-c", "PATH=$PATH:/usr/sbin; type -- \"$0\"", words[0]));
    g_autofree char *tool = g_build_filename(PBT_SOURCE, words[0], NULL);

    if (found->status != 0) {
        complain(page, "there is no program %s; if it is real, add it to ELSEWHERE", words[0]);
    } else if (g_str_has_prefix(words[0], "tools/")) {
        g_autofree char *script = pbt_read(tool);

        /* What follows the first option may be for another program. */
        check_options(page, (char *[]){words[1], NULL}, words[0], script);
    }
}

static void check_command(const Page *page, const Command *command)
{
    char **words = command->words;

    if (g_str_equal(words[0], "sudo") && words[1] && words[1][0] != '-' && !strchr(words[1], '='))
        words++;
    check_program(page, words);
    /* Also behind ssh, runuser or an agent's "mcp add". */
    for (; *words; words++) {
        if (g_str_equal(*words, "planctl")) {
            check_planctl(page, words + 1, command->input);
            return;
        }
    }
}

static void check_syntax(const Page *page, const char *const *argv)
{
    g_autoptr(PbtProcess) parser = pbt_run("alice", page->text, argv);

    if (parser->status != 0)
        complain(page, "%s", parser->err);
}

static void check_block(Page *page, const Block *block)
{
    page->text = block->text;
    if (block->kind == BLOCK_JSON) {
        check_json(page);
        return;
    }
    if (block->kind == BLOCK_JAVASCRIPT) {
        check_syntax(page, PBT_ARGV("node", "--check", "-"));
        return;
    }
    if (block->kind == BLOCK_SHELL)
        check_syntax(page, PBT_ARGV("bash", "-n"));

    g_autoptr(GPtrArray) commands = block_commands(block);
    for (guint i = 0; i < commands->len; i++)
        check_command(page, commands->pdata[i]);
}

/* Takes `blocks`. */
static void check_blocks(Page *page, GPtrArray *blocks)
{
    for (guint i = 0; i < blocks->len; i++)
        check_block(page, blocks->pdata[i]);
    g_ptr_array_unref(blocks);
    g_clear_pointer(&page->request, g_free);
}

static void check_link(const Page *page, const char *link)
{
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *directory = g_path_get_dirname(page->path);
    g_autofree char *target = g_canonicalize_filename(*parts[0] ? parts[0] : page->path, directory);

    if (!pbt_exists(target)) {
        complain(page, "the link to %s leads nowhere", link);
    } else if (parts[1]) {
        g_autofree char *markdown = pbt_read(target);
        g_auto(GStrv) anchors = markdown_anchors(markdown);

        if (!g_strv_contains((const char *const *)anchors, parts[1]))
            complain(page, "the link to %s names no heading", link);
    }
}

/* Takes any absolute path, and judges it if its first part is the name of a system test program. */
static void check_test_name(const Page *page, const char *name)
{
    g_autofree char *file = replace_all(name, "^/([^/]+).*", PBT_SOURCE "/tests/system/test-\\1.c");
    g_autofree char *source = pbt_exists(file) ? pbt_read(file) : NULL;
    g_autofree char *literal = g_strdup_printf("\"%s\"", name);

    if (source && !strstr(source, literal))
        complain(page, "there is no test %s", name);
}

static void check_prose(Page *page, const char *markdown)
{
    g_autofree char *prose = markdown_prose(markdown);
    g_auto(GStrv) links = find_all(prose, "\\]\\((?!\\w+:)([^) ]+)\\)", 1);
    g_auto(GStrv) usages = find_all(prose, "`(?:sudo )?planctl\\s([a-z-][^`]*)`", 1);
    g_auto(GStrv) manuals = find_all(prose, "\\b(plan[a-z.-]+\\([0-9]\\))", 1);
    g_auto(GStrv) tests = find_all(prose, "`(/[a-z-]+/\\w+(?:-\\w+){2,})`", 1);
    g_auto(GStrv) paths = find_all(
        prose,
        "`((?:agent-client|broker|data|dbus|docs|polkit-actions|tests|tools)/[a-z0-9_./-]*)[` ]",
        1);

    for (char **link = links; *link; link++)
        check_link(page, *link);
    for (char **test = tests; *test; test++)
        check_test_name(page, *test);
    for (char **usage = usages; *usage; usage++) {
        g_auto(GStrv) words = find_all(*usage, "'[^']*'|\\S+", 0);

        check_usage(page, words);
    }
    for (char **manual = manuals; *manual; manual++) {
        g_autoptr(PbtProcess) man = pbt_run("alice", NULL, PBT_ARGV("man", "--where", *manual));

        /* That one is in a package of its own, whose tests look for it. */
        if (man->status != 0 && !g_str_equal(*manual, "planbroker-review(1)"))
            complain(page, "there is no manual page %s", *manual);
    }
    for (char **path = paths; *path; path++) {
        g_autofree char *file = g_build_filename(PBT_SOURCE, *path, NULL);

        if (!pbt_exists(file))
            complain(page, "there is no file %s", *path);
    }
}

static void set_up(void)
{
    pbt_shell("root", "for name in " ELSEWHERE "; do ln -sf /bin/true /usr/local/bin/$name; done");
    pbt_shell("alice",
              "mkdir -p " WORK "/project; ln -s " PBT_SOURCE "/* " PBT_SOURCE "/.ci " WORK);
}

static void test_markdown(const char *path, const char *text)
{
    Page page = {path};

    check_blocks(&page, markdown_blocks(text));
    check_prose(&page, text);
}

static void test_roff(const char *path, const char *text)
{
    check_blocks(&(Page){path}, roff_blocks(text));
}

static void test_request(const char *path, const char *text)
{
    expect_valid(&(Page){path, ""}, text, PBT_ARGV("planctl", "check", "-"));
}

static void for_each_file(const char *pattern, void (*test)(const char *path, const char *text))
{
    glob_t found;

    set_up();
    g_assert_cmpint(glob(pattern, GLOB_BRACE, NULL, &found), ==, 0);
    for (char **path = found.gl_pathv; *path; path++) {
        /* The build fills in directories, and a package compresses the result. */
        g_autofree char *text = pbt_shell_output("alice", "zcat --force %s; echo", *path);

        test(*path, text);
    }
    globfree(&found);
}

static void test_the_pages_are_right(void)
{
    for_each_file(PBT_SOURCE "/{,docs/}*.md", test_markdown);
}

static void test_the_manual_pages_examples_are_right(void)
{
    for_each_file("/usr/share/man/man?/plan*", test_roff);
}

static void test_the_example_plans_are_valid(void)
{
    for_each_file("/usr/share/doc/planbroker/examples/plans/*", test_request);
}

/* Each of these pages has one fault. A child finds it, since finding it fails the test. */
static void test_faults_are_found(void)
{
    static const char *const PAGES[] = {
        "```json\n{\"op\": \"run\", \"args\": [\"true\"]}\n```\n",
        "```json\n{\"op\": \"run\",}\n```\n",
        "```sh\njob=$(planctl run --as-root -- true)\n```\n",
        "```sh\nplanctl run - <<'END'\n{\"op\": \"walk\"}\nEND\n```\n",
        "```sh\nssh far \\\n    planctl logs --tail x\n```\n",
        "```sh\ntrue | no-such-program\n```\n",
        "```sh\nsudo tools/test --no-such-option\n```\n",
        "```console\n$ planctl run -c 'cat <(id)'\nplanctl: another message\n```\n",
        "```js\npolkit.addRule(function () {\n```\n",
        "Text\n\n    planctl walk\n",
        "`planctl audit --until`",
        "[a page](no-such-page.md)",
        "[a heading](shell.md#no-such-heading)",
        "`broker/no-such-file.c`",
        "planbroker-nothing(5)",
        "`/ops/no-such-test`",
    };

    set_up();
    for (gsize i = 0; i < G_N_ELEMENTS(PAGES); i++) {
        const pid_t child = fork();
        int status;

        if (child == 0) {
            close(STDERR_FILENO);
            test_markdown(PBT_SOURCE "/docs/faulty.md", PAGES[i]);
            _exit(g_test_failed() ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        g_assert_no_errno(waitpid(child, &status, 0));
        if (status != 0)
            g_error("no fault was found in %s", PAGES[i]);
    }
}

/* Its examples tell one story, in which the sandbox builds what the workspace steps pack. */
static void test_the_confinement_examples_run(void)
{
    g_autofree char *markdown = pbt_read(PBT_SOURCE "/docs/confinement.md");
    g_autoptr(GPtrArray) blocks = markdown_blocks(markdown);

    pbt_allow_all();
    pbt_write("alice", "/home/alice/project/hello.c", 0644, "int main(void) { return 0; }\n");
    pbt_write("alice", "/home/alice/project/Makefile", 0644, "hello:\n");
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];

        if (block->kind == BLOCK_JSON)
            pbt_shell("alice", "planctl run - <<'END'\n%sEND", block->text);
        else if (!strstr(block->text, "--memory"))
            pbt_shell("alice", "%s", block->text);
    }
    pbt_assert_file("/etc/sysctl.d/90-swap.conf", "vm.swappiness=20\n");
    pbt_shell("root", "rm /etc/sysctl.d/90-swap.conf; unzip -t /home/alice/out.zip out/hello");
}

static void run_and_approve(PbtProcess *console, const char *script, const char *shown)
{
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PBT_ARGV("bash", "-ec", script));
    g_autofree char *job = expect_pending(run);

    pbt_expect(console, shown);
    answer_at(console, job, "y\n");
    pbt_assert_status(run, 0);
}

static const char *get_block(const GPtrArray *blocks, const char *part)
{
    for (guint i = 0; i < blocks->len; i++) {
        if (strstr(((const Block *)blocks->pdata[i])->text, part))
            return ((const Block *)blocks->pdata[i])->text;
    }
    g_error("no block has %s", part);
}

static void test_the_first_five_minutes_work(void)
{
    g_autofree char *markdown = pbt_read(PBT_SOURCE "/docs/start.md");
    g_autoptr(GPtrArray) blocks = markdown_blocks(markdown);
    g_autofree char *task =
        replace_all(get_block(blocks, "task"), "claude", "sudo mkdir /srv/test/web");

    pbt_shell("root", "rm -f /usr/local/bin/claude");
    pbt_write("root", "/etc/motd", 0644, "Debian\n");
    pbt_shell("alice", "%s grep -q planbroker .claude.json", get_block(blocks, "setup"));

    g_autoptr(PbtProcess) console = open_session("admin");
    run_and_approve(console, get_block(blocks, "motd"), "(changes) /etc/motd");
    pbt_assert_file("/etc/motd", "Debian\nWelcome\n");

    g_autofree char *job = newest_job("alice");
    g_autofree char *undo = replace_all(get_block(blocks, "undo"), "k3f9x2ab", job);
    run_and_approve(console, undo, "{undo}");
    pbt_assert_file("/etc/motd", "Debian\n");

    run_and_approve(console, task, "For 30 minutes");
    g_assert_true(pbt_exists("/srv/test/web"));
    g_assert_cmpuint(count_password_prompts(console), ==, 1);
}

static void test_the_demo_shows_a_diff_an_approval_and_an_undo(void)
{
    g_autoptr(PbtProcess) demo =
        pbt_start("root", NULL, PBT_ARGV(PBT_SOURCE "/tests/machine/demo"));

    pbt_expect(demo, "(changes) /etc/shop.conf");
    pbt_expect(demo, "is approved.");
    pbt_expect(demo, "\n-workers = 2\n+workers = 8\n");
    pbt_expect(demo, "the files are back");
    pbt_expect(demo, "\nworkers = 2\n");
    pbt_assert_status(demo, 0);
    g_assert_false(pbt_exists("/var/cache/shop"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/docs/the-pages-are-right", test_the_pages_are_right);
    pbt_add("/docs/the-manual-pages-examples-are-right", test_the_manual_pages_examples_are_right);
    pbt_add("/docs/the-example-plans-are-valid", test_the_example_plans_are_valid);
    pbt_add("/docs/faults-are-found", test_faults_are_found);
    pbt_add("/docs/the-confinement-examples-run", test_the_confinement_examples_run);
    pbt_add("/docs/the-first-five-minutes-work", test_the_first_five_minutes_work);
    pbt_add("/docs/the-demo-shows-a-diff-an-approval-and-an-undo",
            test_the_demo_shows_a_diff_an_approval_and_an_undo);
    return g_test_run();
}
