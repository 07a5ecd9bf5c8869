/* What people paste from manuals: how often it asks, what it shows, and what it leaves in the
 * journal. */
#include "harness.h"

#include <string.h>

#define VENDOR PBT_SCRATCH "/vendor"
#define OWN_STEPS "if (id === 'run-as-self') return YES;"

/* A signed repository, with one package for this machine's release. */
static const char MAKE_REPOSITORY[] =
    "mkdir -p " VENDOR "/{gpg,p/DEBIAN,pool}; cd " VENDOR
    "; chmod 700 gpg; export GNUPGHOME=$PWD/gpg\n"
    "printf 'Package: vendor-tool\\nVersion: 1\\nArchitecture: all\\nMaintainer: V "
    "<v@example.org>\\nDescription: A tool\\n' >p/DEBIAN/control\n"
    "dpkg-deb -b p pool/tool.deb; . /etc/os-release; d=dists/$VERSION_CODENAME\n"
    "mkdir -p $d/stable/binary-amd64; apt-ftparchive packages pool "
    ">$d/stable/binary-amd64/Packages\n"
    "apt-ftparchive -o APT::FTPArchive::Release::Codename=$VERSION_CODENAME release $d >Release\n"
    "gpg -q --batch --passphrase '' --quick-gen-key v@example.org ed25519\n"
    "gpg --clearsign <Release >$d/InRelease; gpg -a --export >key.asc; gpgconf --kill all\n"
    "mkdir aside; find /etc/apt/sources.list* -type f -exec mv -t aside {} +\n";

static const char INSTRUCTIONS[] =
    "sudo apt-get update\n"
    "sudo apt-get install -y curl gpg\n"
    "sudo install -m 0755 -d /etc/apt/keyrings\n"
    "curl -fsSL http://127.0.0.1:8123/key.asc | sudo gpg --dearmor -o "
    "/etc/apt/keyrings/vendor.gpg\n"
    "sudo chmod a+r /etc/apt/keyrings/vendor.gpg\n"
    "echo \\\n"
    "  \"deb [arch=$(dpkg --print-architecture) signed-by=/etc/apt/keyrings/vendor.gpg] "
    "http://127.0.0.1:8123 \\\n"
    "  $(. /etc/os-release && echo \"$VERSION_CODENAME\") stable\" | \\\n"
    "  sudo tee /etc/apt/sources.list.d/vendor.list > /dev/null\n"
    "sudo apt-get update\n"
    "sudo apt-get install -y vendor-tool\n";

static char *submit(PbtClient *client, const char *script)
{
    g_autoptr(PbtProcess) converted =
        pbt_run("alice", script, PBT_ARGV("planctl", "convert", "--from", "sh", "-"));
    g_autoptr(GError) error = NULL;
    const char *path;

    pbt_assert_status(converted, 0);

    g_autoptr(GVariant) reply =
        pbt_call(client, NULL, "Submit", g_variant_new("(s)", converted->out), &error);

    g_assert_no_error(error);
    g_variant_get(reply, "(&o)", &path);
    return g_path_get_basename(path);
}

static gboolean awaits_person(PbtClient *client, const char *job)
{
    g_autoptr(JsonObject) result = pbt_result(client, job);

    return pbt_find(result, "approval.via") &&
           g_str_equal(pbt_string(result, "approval.via"), "console");
}

/* The text of the question that the job comes to wait for. */
static char *read_question(PbtClient *client, const char *job)
{
    PBT_WAIT_UNTIL(awaits_person(client, job));

    g_autoptr(GVariant) reply = pbt_call(client, job, "Describe", NULL, NULL);
    const char *text;

    g_variant_get(reply, "(&s)", &text);

    g_autoptr(JsonObject) preview = pbt_parse(text);

    return g_strdup(pbt_string(preview, "text"));
}

static char *approve(PbtClient *client, const char *job)
{
    char *text = read_question(client, job);

    pbt_approve(job);
    return text;
}

static void test_apt_repository(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_shell("root", "%s", MAKE_REPOSITORY);

    g_autoptr(PbtProcess) server = pbt_start(
        "bob", NULL,
        PBT_ARGV("python3", "-um", "http.server", "-b", "127.0.0.1", "-d", (VENDOR), "8123"));
    g_autofree char *release =
        pbt_shell_output("root", ". /etc/os-release; echo $VERSION_CODENAME");
    g_autofree char *line = g_strdup_printf(
        "deb [arch=amd64 signed-by=/etc/apt/keyrings/vendor.gpg] http://127.0.0.1:8123   %s stable",
        release);

    pbt_expect(server, "Serving");

    g_autofree char *job = submit(alice, INSTRUCTIONS);
    g_autofree char *text = approve(alice, job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    g_test_message("%s", text);
    pbt_assert_contains(text, line);
    pbt_assert_lacks(text, "opaque");
    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_cmpuint(pbt_count_records(job, "decided"), ==, 1);
    pbt_shell("root", "dpkg -s vendor-tool; dpkg -P vendor-tool; rm /etc/apt/*/vendor.*");
}

static void test_kill(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) victim = pbt_start("bob", NULL, PBT_ARGV("sleep", "600"));
    g_autofree char *number = g_strdup_printf("%d\n", victim->pid);
    g_autofree char *step = g_strconcat("[ROOT] /usr/bin/kill ", number, NULL);

    pbt_rule(OWN_STEPS);
    pbt_write("alice", "/home/alice/app.pid", 0644, number);

    g_autofree char *job = submit(alice, "sudo kill $(cat app.pid)");

    g_autofree char *text = read_question(alice, job);

    pbt_assert_contains(text, step);
    g_assert_false(pbt_poll(victim));
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(victim), ==, 128 + SIGTERM);
}

static void test_build_in_a_new_directory(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_shell("alice", "mkdir tool; printf '#!/bin/sh\\necho \"install: ; touch done\" >Makefile' "
                       ">tool/configure; "
                       "chmod +x tool/configure; tar czf tool.tgz tool; rm -r tool");

    g_autofree char *job =
        submit(alice, "tar xf tool.tgz\ncd tool\n./configure && make -n -j$(nproc)\nsudo make "
                      "install\ncd ..\nsudo mv tool built");
    g_autofree char *text = approve(alice, job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    g_test_message("%s", text);
    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_cmpuint(pbt_count_records(job, "decided"), ==, 1);
    g_assert_true(pbt_exists("/home/alice/built/done"));
}

static void test_secrets(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/settings", 0600, "kept='hush*4'\n");
    pbt_write("alice", "/home/alice/script", 0600,
              "set -e; pw=hush1; echo \"nobody:$pw\" | sudo chpasswd; sudo PGPASSWORD=hush2 "
              "printenv PGPASSWORD\n"
              "late=$(tr 1 3 <<<$pw); [ $late != hush ]; [[ $late =~ 3$ ]]; printf '%s:%s\\n' "
              "nobody \"$late\" | sudo chpasswd\n"
              ". ./settings; echo nobody:$kept | sudo chpasswd; sudo MYSQL_PWD=$kept printenv "
              "MYSQL_PWD\n");

    g_autofree char *out =
        pbt_shell_output("alice", "planctl convert --from sh script | planctl run -");
    g_autofree char *journal = pbt_shell_output(
        "root", "usermod -p '*' nobody; journalctl --sync; journalctl --all -o verbose");

    g_assert_cmpstr(out, ==, "hush2\nhush*4");
    pbt_assert_contains(journal, "chpasswd");
    pbt_assert_lacks(journal, "hush");
}

/* `check` has the same to say whatever the file holds, and nothing in the file runs. */
static void test_private_settings(void)
{
    static const char script[] = ". ./settings; echo \"[$A]\"";
    static const char *const cases[][2] = {
        {"A=$(touch ran)\n", "line 1: this use of $"},
        {"A=1\ntouch ran\n", "line 2: this is not an assignment"},
        {"A=`touch ran`", "this runs a command"},
        {"A=1 touch ran", "not an assignment"},
        {"A=1 >ran", "not an assignment"},
        {"PATH=/x", "another value of PATH"},
        {"A='x", "never closed"},
        {"#\nA=1\r\n", "line 2: a shell would take this carriage return"},
        {"\357\273\277A=1", "byte order mark"},
    };
    g_autofree char *missing =
        pbt_shell_output("alice", "planctl convert --from sh - <<<'%s'", script);

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pbt_write("alice", "/home/alice/settings", 0644, cases[i][0]);

        g_autofree char *plan =
            pbt_shell_output("alice", "planctl convert --from sh - <<<'%s'", script);
        g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "-c", script);

        g_assert_cmpstr(plan, ==, missing);
        pbt_assert_status(run, 126);
        pbt_assert_contains(run->err, cases[i][1]);
        g_assert_cmpstr(run->out, ==, "");
        g_assert_false(pbt_exists("/home/alice/ran"));
    }
    pbt_write("root", PBT_SCRATCH "/secret", 0600, "A=hidden\n");

    g_autoptr(PbtProcess) check =
        pbt_planctl("root", "check", "-c", (". " PBT_SCRATCH "/secret; echo $A"));

    pbt_assert_contains(check->out, "read-settings");

    pbt_assert_lacks(check->out, "hidden");
}

/* The plan stands in only for the usual file, and goes no further with any other. */
static void test_unusual_startup_files(void)
{
    static const char *const cases[][3] = {
        {"echo touch ran >>v/bin/activate", ". v/bin/activate", "is not what `python3 -m venv`"},
        {"sed -i '/^_OLD/i touch ran' v/bin/activate", ". v/bin/activate &&", "is not what"},
        {"mv v moved", ". moved/bin/activate", "moved/bin/activate is not what"},
        {"sed -i '1i touch ran' .bashrc", ". ./.bashrc", "line 1: this is not an assignment"},
        {"sed -i 's/) return;;/) touch ran;;/' .bashrc", ". ./.bashrc", "not an assignment"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script = g_strdup_printf("cd ~/start\n%s\ntouch ran", cases[i][1]);

        pbt_shell("alice",
                  "rm -rf start; mkdir start; cd start; cp /etc/skel/.bashrc .; "
                  "python3 -m venv --without-pip v; %s",
                  cases[i][0]);

        g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "-c", script);

        pbt_assert_status(run, 126);
        pbt_assert_contains(run->err, cases[i][2]);
        g_assert_false(pbt_exists("/home/alice/start/ran"));
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/recipes/a-vendors-apt-instructions-ask-once", test_apt_repository);
    pbt_add("/recipes/root-kills-only-the-number-that-was-shown", test_kill);
    pbt_add("/recipes/a-build-in-a-new-directory-asks-once", test_build_in_a_new_directory);
    pbt_add_for_each_escalator("/recipes/a-secret-is-in-no-record", test_secrets);
    pbt_add("/recipes/a-private-file-is-read-late-and-never-run", test_private_settings);
    pbt_add("/recipes/an-edited-activate-or-bashrc-ends-the-script", test_unusual_startup_files);
    return g_test_run();
}
