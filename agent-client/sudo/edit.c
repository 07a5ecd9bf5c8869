#include "agent-client/sudo/edit.h"

#include "agent-client/sudo/revision.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "base/lookup.h"
#include "base/text.h"
#include "common/cleanup.h"
#include "plan/language/tree.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* It outlasts a reboot, as an edit that was not written should. */
#define COPIES "/var/tmp/sudoedit-XXXXXX"

typedef struct {
    PbConnection *broker;
    const PbSudoOptions *options;
    GArray *revisions; /* PbRevision; those with `after` are still to be written */
    JsonArray *steps;  /* for the next job */
} Session;

static void revision_clear(gpointer data)
{
    PbRevision *revision = data;
    g_autofree char *folder = revision->copy ? g_path_get_dirname(revision->copy) : NULL;

    if (folder && !revision->after) {
        unlink(revision->copy);
        rmdir(folder);
    }
    g_free(revision->path);
    g_free(revision->copy);
    g_clear_pointer(&revision->before, g_bytes_unref);
    g_clear_pointer(&revision->after, g_bytes_unref);
}

static GBytes *read_file(const char *path, GError **error)
{
    char *bytes = NULL;
    gsize length = 0;

    return g_file_get_contents(path, &bytes, &length, error) ? g_bytes_new_take(bytes, length)
                                                             : NULL;
}

/* What sudoedit refuses too. */
static const char *find_obstacle(const char *folder, const struct stat *file)
{
    if (file && S_ISLNK(file->st_mode))
        return _("it is a symbolic link; name the file that it leads to");
    if (file && !S_ISREG(file->st_mode))
        return _("it is not a regular file");
    if (access(folder, F_OK) < 0 && errno != EACCES)
        return _("its directory does not exist; make that first");
    if (getuid() != 0 && access(folder, W_OK) == 0)
        return _("you can write to its directory, so edit it as yourself");
    return NULL;
}

static gboolean make_copy(PbRevision *revision, GError **error)
{
    g_autofree char *name = g_path_get_basename(revision->path);
    char folder[] = COPIES;

    if (!g_mkdtemp(folder))
        return pb_fail_errno(error, "make a directory in /var/tmp");
    revision->copy = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(
        revision->copy, revision->before ? g_bytes_get_data(revision->before, NULL) : "",
        revision->before ? (gssize)g_bytes_get_size(revision->before) : 0, G_FILE_SET_CONTENTS_NONE,
        S_IRUSR | S_IWUSR, error);
}

static gboolean add_file(Session *session, PbRevision *revision, const char *name, GError **error)
{
    g_autofree char *given = g_path_get_dirname(name);
    g_autofree char *base = g_path_get_basename(name);
    pb_autofree char *real = realpath(given, NULL);
    g_autofree char *folder = g_canonicalize_filename(real ? real : given, NULL);
    g_autofree char *shown = pb_text_excerpt(name);
    struct stat file;

    revision->path = g_build_filename(folder, base, NULL);

    const gboolean is_seen = lstat(revision->path, &file) == 0;
    const gboolean is_absent = !is_seen && errno == ENOENT;
    const char *obstacle = g_utf8_validate(revision->path, -1, NULL)
                               ? find_obstacle(folder, is_seen ? &file : NULL)
                               : _("its name is not UTF-8, which a plan's must be");

    if (obstacle)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("cannot edit %s: %s"), shown, obstacle);
    revision->may_be_absent = !is_seen;
    revision->is_public = is_seen && (file.st_mode & S_IROTH);
    revision->before = is_seen ? read_file(revision->path, NULL) : NULL;
    if (!make_copy(revision, error))
        return FALSE;
    if (!revision->before && !is_absent)
        json_array_add_object_element(session->steps,
                                      pb_revision_plan_fetch(revision, session->options->identity));
    return TRUE;
}

/* Runs the steps that have been gathered, if there are any. */
static int run_steps(Session *session, const char *reason)
{
    g_autoptr(JsonObject) plan = pb_tree_new("seq");
    g_auto(PbInput) input = {.cwd = g_strdup("/"),
                             .label = g_strdup("sudoedit"),
                             .reason = g_strdup(reason),
                             .no_ask = session->options->non_interactive};

    if (json_array_get_length(session->steps) == 0)
        return 0;
    json_object_set_array_member(plan, "steps", session->steps);
    session->steps = json_array_new();
    input.json = pb_json_object_to_text(plan);
    return pb_attend_input(session->broker, &input, PB_ATTEND_LIVE);
}

static GStrv choose_editor(GError **error)
{
    static const char *const VARIABLES[] = {"SUDO_EDITOR", "VISUAL", "EDITOR"};
    static const char *const USUAL[] = {"editor", "nano", "vi"};

    for (gsize i = 0; i < G_N_ELEMENTS(VARIABLES) + G_N_ELEMENTS(USUAL); i++) {
        const char *line = i < G_N_ELEMENTS(VARIABLES) ? g_getenv(VARIABLES[i])
                                                       : USUAL[i - G_N_ELEMENTS(VARIABLES)];
        g_auto(GStrv) words = NULL;
        g_autofree char *program = line && g_shell_parse_argv(line, NULL, &words, NULL)
                                       ? g_find_program_in_path(words[0])
                                       : NULL;

        if (program)
            return g_steal_pointer(&words);
    }
    pb_fail(error, PB_ERROR_INVALID_REQUEST, _("there is no editor; name one in SUDO_EDITOR"));
    return NULL;
}

static void do_nothing(int number)
{
}

/* Ctrl-C is the editor's to deal with. */
static gboolean run_editor(const Session *session, GStrv editor, int *status, GError **error)
{
    const struct sigaction deaf = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    struct sigaction usual[2];
    int end = 0;

    g_strv_builder_addv(words, (const char **)editor);
    for (guint i = 0; i < session->revisions->len; i++)
        g_strv_builder_add(words, g_array_index(session->revisions, PbRevision, i).copy);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    (void)signal(SIGCHLD, SIG_DFL);
    sigaction(SIGINT, &deaf, &usual[0]);
    sigaction(SIGQUIT, &deaf, &usual[1]);

    const gboolean ran =
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL,
                     NULL, NULL, NULL, &end, error);
    sigaction(SIGINT, &usual[0], NULL);
    sigaction(SIGQUIT, &usual[1], NULL);
    *status = WIFSIGNALED(end) ? PB_STATUS_SIGNAL + WTERMSIG(end) : WEXITSTATUS(end);
    return ran;
}

static void add_change(Session *session, PbRevision *revision)
{
    g_autofree char *shown = pb_text_quote(revision->path);
    g_autoptr(GBytes) after = read_file(revision->copy, NULL);
    gboolean is_shown = FALSE;

    if (!after || g_bytes_equal(after, revision->before)) {
        pb_say(_("%s is unchanged"), shown);
        return;
    }
    revision->after = g_steal_pointer(&after);
    json_array_add_object_element(
        session->steps, pb_revision_plan_store(revision, session->options->identity, &is_shown));
    if (!is_shown)
        pb_say(_("the approver sees no diff of %s: the change is too large, or not UTF-8 text"),
               shown);
}

static int write_back(Session *session)
{
    PbRevision *revisions = (PbRevision *)session->revisions->data;

    for (guint i = 0; i < session->revisions->len; i++)
        add_change(session, &revisions[i]);

    const int status = run_steps(session, "to save the edit");
    for (guint i = 0; i < session->revisions->len; i++) {
        g_autofree char *copy = pb_text_quote(revisions[i].copy);

        if (status == 0)
            g_clear_pointer(&revisions[i].after, g_bytes_unref);
        else if (revisions[i].after)
            pb_say(_("your edit is kept in %s"), copy);
    }
    return status;
}

static gboolean read_copies(Session *session, GError **error)
{
    for (guint i = 0; i < session->revisions->len; i++) {
        PbRevision *revision = &g_array_index(session->revisions, PbRevision, i);

        if (!revision->before && !(revision->before = read_file(revision->copy, error)))
            return FALSE;
    }
    return TRUE;
}

static int edit(Session *session)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) editor = choose_editor(&error);
    int editor_status = 0;
    int status;

    for (guint i = 0; !error && i < session->revisions->len; i++)
        add_file(session, &g_array_index(session->revisions, PbRevision, i),
                 session->options->command[i], &error);
    status = error ? pb_report_error(error) : run_steps(session, "to make a copy for the editor");
    if (status != 0)
        return status;
    if (!read_copies(session, &error) || !run_editor(session, editor, &editor_status, &error))
        return pb_report_error(error);
    status = write_back(session);
    return status != 0 ? status : editor_status;
}

int pb_edit_files(PbConnection *broker, const PbSudoOptions *options)
{
    if (pb_connection_get_host(broker)) {
        pb_say(_("sudo -e does not work with --host; log in there, or use \"planctl run --tty\""));
        return PB_STATUS_REFUSED;
    }

    g_autoptr(GArray) revisions = g_array_new(FALSE, TRUE, sizeof(PbRevision));
    Session session = {broker, options, revisions, json_array_new()};

    g_array_set_clear_func(revisions, revision_clear);
    g_array_set_size(revisions, g_strv_length((GStrv)options->command));

    const int status = edit(&session);
    json_array_unref(session.steps);
    return status;
}
