/* What system tests are written with. A test program runs as root in a throwaway machine where
 * planbroker is installed, and acts through unprivileged processes. Every function here fails the
 * test instead of returning an error, and every wait gives up after PBT_PATIENCE_SECONDS.
 *
 * The machine's accounts:
 *   alice, bob   ordinary users, with homes of mode 0700
 *   admin        the only administrator (groups sudo and systemd-journal)
 *   postgres     a system account with a home and a shell
 *   service      a system account with no home, and nologin as its shell
 * The password of the first three is the name followed by "-password". */
#pragma once

#include <gio/gio.h>
#include <json-glib/json-glib.h>

#define PBT_PATIENCE_SECONDS 60
#define PBT_SOURCE "/opt/tests/source" /* a read-only copy of the checkout */
#define PBT_BIN "/opt/tests/bin"       /* the programs that tests/system builds */
#define PBT_SCRATCH "/srv/test"        /* root's, mode 0755, and empty as a test starts */

/* Tests and waiting (harness.c) */

/* g_test_init(), after making sure that this is a test machine. */
void pbt_init(int *argc, char ***argv);
/* Adds a test. It starts with the daemon stopped, no jobs, the package's configuration and rules,
 * empty homes, and no process of a test account. What else it changes, it puts back itself. */
void pbt_add(const char *path, GTestFunc test);
/* Adds PATH/sudo and PATH/pkexec. In each, the other escalator's program is gone. */
void pbt_add_for_each_escalator(const char *path, GTestFunc test);
/* "sudo" or "pkexec": the one that the daemon takes by default in this test. */
const char *pbt_escalator(void);

/* Removes and returns what sanitizers have found; see tests/machine/sanitizer-options.c. A test
 * that leaves any fails. */
char *pbt_take_sanitizer_reports(void);
/* Reboots the machine, after which the program starts over with pbt_rebooted() true. Such a test
 * has a program to itself, and is added with g_test_add_func() so that its state is kept. */
G_NORETURN void pbt_reboot(void);
gboolean pbt_rebooted(void);

#define PBT_WAIT_UNTIL(condition)                                                                  \
    for (const gint64 pbt_since = g_get_monotonic_time(); !(condition);)                           \
    pbt_pause(pbt_since, G_STRLOC ": " #condition)
void pbt_pause(gint64 since, const char *what);

/* The system (harness-system.c) */

/* Replaces the test's polkit rule, and returns once polkitd uses it. The text is the body of a
 * function (action, subject) that is called for planbroker's actions only. In it `id` is the
 * action without "org.planbroker.", and YES, NO and ASK are the answers. */
void pbt_rule(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same with a whole rules file. */
void pbt_rules_file(const char *text);
/* A rule that allows everybody every step and file. Who may approve or review stays as it is. */
void pbt_allow_all(void);
/* Makes these lines the [Broker] group, and stops the daemon so that the next call reads them. */
void pbt_configure(const char *format, ...) G_GNUC_PRINTF(1, 2);
void pbt_daemon_stop(void);
/* With SIGKILL; it must be running. It has gone on return, so the next call cannot reach it. */
void pbt_daemon_kill(void);
/* 0 when the daemon is not running. */
GPid pbt_daemon_pid(void);
/* Whether sudoers gives the planbroker account any command. */
gboolean pbt_broker_may_sudo(void);
/* Whether the machine came with sudo-rs as its sudo. The original's programs then end in ".ws". */
gboolean pbt_has_sudo_rs(void);
/* Writes a file that belongs to the user, with the directories above it. */
void pbt_write(const char *user, const char *path, int mode, const char *text);
char *pbt_read(const char *path);
gboolean pbt_exists(const char *path);
void pbt_assert_file(const char *path, const char *text);
/* How many processes have a whole command line that matches the regular expression. */
int pbt_count_processes(const char *pattern);
/* The broker's own journal records since this test began, oldest first, as objects of all their
 * fields. A job or an event that is not NULL narrows them. */
JsonArray *pbt_journal(const char *job, const char *event);
guint pbt_count_records(const char *job, const char *event);

/* Processes (harness-process.c) */

typedef struct {
    GPid pid;
    int status;       /* once it has ended: the exit code, or 128 + the signal */
    char *out;        /* so far; on a terminal, all that the terminal got, without CR */
    char *err;        /* so far; empty on a terminal */
    gsize out_length; /* for output that holds NUL */
} PbtProcess;

#define PBT_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Starts a program as the user, in their home, with a fresh environment, no login and no
 * terminal. Its standard input is the text, or empty for NULL. */
PbtProcess *pbt_start(const char *user, const char *input, const char *const *argv);
/* The same with a pipe as standard input, for pbt_type(). */
PbtProcess *pbt_start_piped(const char *user, const char *const *argv);
/* The same on a controlling terminal of 100 columns and 50 rows. */
PbtProcess *pbt_start_on_terminal(const char *user, const char *const *argv);
/* Waits until either stream has the text, past what earlier calls matched. */
void pbt_expect(PbtProcess *process, const char *text);
void pbt_type(PbtProcess *process, const char *text);
void pbt_close_input(PbtProcess *process);
/* Waits for a password prompt, and answers it with the user's password. */
void pbt_type_password(PbtProcess *process, const char *user);
/* Brings out, err and status up to date, and tells whether the process has ended. */
gboolean pbt_poll(PbtProcess *process);
/* Waits for the end, and returns the status. */
int pbt_finish(PbtProcess *process);
/* Also kills a process that still runs. */
void pbt_process_free(PbtProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbtProcess, pbt_process_free)

/* pbt_start() and pbt_finish(). */
PbtProcess *pbt_run(const char *user, const char *input, const char *const *argv);
#define pbt_planctl(user, ...) pbt_run(user, NULL, PBT_ARGV("planctl", __VA_ARGS__))
/* Runs a bash command line, in which every command and stage of a pipe must succeed. */
void pbt_shell(const char *user, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, and returns its standard output without the last newline. */
char *pbt_shell_output(const char *user, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Shows both streams when the status is another. */
#define pbt_assert_status(process, status) pbt_assert_status_at(G_STRLOC, process, status)
void pbt_assert_status_at(const char *place, PbtProcess *process, int status);
#define pbt_assert_contains(text, part) pbt_assert_contains_at(G_STRLOC, text, part, TRUE)
#define pbt_assert_lacks(text, part) pbt_assert_contains_at(G_STRLOC, text, part, FALSE)
void pbt_assert_contains_at(const char *place, const char *text, const char *part, gboolean wanted);

/* JSON (harness-json.c). In a format, and in its arguments, ' stands for " and ` for '. */

char *pbt_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *pbt_json_valist(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
/* Parses real JSON text, in which quotes are what they seem. */
JsonObject *pbt_parse(const char *text);
/* A path is member names and array indexes, joined by dots: "steps.0.state". pbt_find() gives
 * NULL for one that leads nowhere; the others fail the test. */
JsonNode *pbt_find(JsonObject *object, const char *path);
const char *pbt_string(JsonObject *object, const char *path);
gint64 pbt_int(JsonObject *object, const char *path);
/* The object has at least the pattern's members, at every depth. Arrays have the same length as
 * the pattern's, and null stands for a member that is absent. */
#define pbt_assert_json(object, ...) pbt_assert_json_at(G_STRLOC, object, __VA_ARGS__)
void pbt_assert_json_at(const char *place, JsonObject *object, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The broker (harness-bus.c). Formats are those of pbt_json(). */

#define PBT_BUS_NAME "org.planbroker.Broker1"
#define PBT_BUS_PATH "/org/planbroker/Broker1"

/* A connection to the system bus that a process of the user made. */
typedef struct PbtClient PbtClient;

PbtClient *pbt_client_new(const char *user);
GDBusConnection *pbt_client_connection(PbtClient *client);
GPid pbt_client_pid(PbtClient *client);
/* Leaves the bus. */
void pbt_client_free(PbtClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbtClient, pbt_client_free)
/* Starts pkttyagent on a terminal as the client's polkit agent, and returns once it listens. */
PbtProcess *pbt_client_start_agent(PbtClient *client);

/* Calls a method of the job with that id, or of the broker for NULL. */
GVariant *pbt_call(PbtClient *client, const char *job, const char *method, GVariant *parameters,
                   GError **error);
/* The call must fail with org.planbroker.Error.NAME. Returns the message. */
char *pbt_call_fails(PbtClient *client, const char *job, const char *method, GVariant *parameters,
                     const char *name);
/* Returns the job's id. */
char *pbt_submit(PbtClient *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The job's result now; once it has ended; once it waits for "dialog" or "console". */
JsonObject *pbt_result(PbtClient *client, const char *job);
JsonObject *pbt_wait(PbtClient *client, const char *job);
JsonObject *pbt_wait_for_approval(PbtClient *client, const char *job, const char *via);
/* Approves a pending job as root. */
void pbt_approve(const char *job);
void pbt_cancel(PbtClient *client, const char *job);

/* One call on a connection of its own: the result, the preview, and the error's message. */
JsonObject *pbt_execute(const char *user, const char *format, ...) G_GNUC_PRINTF(2, 3);
JsonObject *pbt_check(const char *user, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *pbt_refused(const char *user, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* pbt_execute() and pbt_assert_json(), for a request and a pattern that are no formats. */
#define pbt_assert_outcome(user, request, pattern)                                                 \
    pbt_assert_outcome_at(G_STRLOC, user, request, pattern)
void pbt_assert_outcome_at(const char *place, const char *user, const char *request,
                           const char *pattern);

/* Up to seven string literals, with commas between them. */
#define PBT_LIST(...)                                                                              \
    PBT_PICK(__VA_ARGS__, PBT_7, PBT_6, PBT_5, PBT_4, PBT_3, PBT_2, PBT_1, )(__VA_ARGS__)
#define PBT_PICK(a, b, c, d, e, f, g, macro, ...) macro
#define PBT_1(first) first
#define PBT_2(first, ...) first "," PBT_1(__VA_ARGS__)
#define PBT_3(first, ...) first "," PBT_2(__VA_ARGS__)
#define PBT_4(first, ...) first "," PBT_3(__VA_ARGS__)
#define PBT_5(first, ...) first "," PBT_4(__VA_ARGS__)
#define PBT_6(first, ...) first "," PBT_5(__VA_ARGS__)
#define PBT_7(first, ...) first "," PBT_6(__VA_ARGS__)

/* Plan nodes, for formats: AS_ROOT(SEQ(RUN("'id','-u'"), RUN("'true'"))) */
#define RUN(...) "{'op':'run','argv':[" PBT_LIST(__VA_ARGS__) "]}"
#define SH(script) "{'op':'system','script':'" script "'}"
#define SEQ(...) "{'op':'seq','steps':[" PBT_LIST(__VA_ARGS__) "]}"
#define ALT(...) "{'op':'alt','steps':[" PBT_LIST(__VA_ARGS__) "]}"
#define EACH(...) "{'op':'each','steps':[" PBT_LIST(__VA_ARGS__) "]}"
#define PIPE(...) "{'op':'pipe','stages':[" PBT_LIST(__VA_ARGS__) "]}"
#define FINALLY(node, cleanup) "{'op':'finally','do':" node ",'cleanup':" cleanup "}"
#define AS_ROOT(node) "{'op':'run-as','as':'root','do':" node "}"
#define AS_SELF(node) "{'op':'run-as','as':'self','do':" node "}"
#define AS_USER(name, node) "{'op':'run-as','as':'user','name':'" name "','do':" node "}"
#define CHDIR(dir, node) "{'op':'chdir','dir':'" dir "','do':" node "}"
#define SETENV(key, value, node) "{'op':'setenv','key':'" key "','value':'" value "','do':" node "}"
#define REDIRECT(stream, target, node)                                                             \
    "{'op':'redirect','stream':'" stream "','target':{" target "},'do':" node "}"
#define TO_FILE(path, node) REDIRECT("stdout", "'to':'file','path':'" path "'", node)
#define FROM_FILE(path, node) "{'op':'with-stdin-from','path':'" path "','do':" node "}"
#define FROM_TEXT(text, node) "{'op':'with-stdin-from','text':'" text "','do':" node "}"
#define UMASK(mask, node) "{'op':'umask','mask':'" mask "','do':" node "}"
#define LEAVE(status) "{'op':'exit','status':" status "}"
#define BLOCK(node) "{'op':'block','do':" node "}"
/* A step that runs until the test calls pbt_open_gate(). pbt_wait_at_gate() waits for its start. */
#define GATE RUN("'" PBT_BIN "/gate'")
void pbt_wait_at_gate(void);
void pbt_open_gate(void);
/* Allows everything, submits the request, and returns its job once that waits at the gate. */
char *pbt_run_to_gate(PbtClient *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
