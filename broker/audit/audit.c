#include "audit/audit.h"

#include "base/json.h"
#include "base/text.h"
#include "plan/show/render.h"

#include <syslog.h>

enum {
    MAX_RECORDED_PATHS = 200, /* journald drops a record with more than 1024 fields */
};

typedef struct {
    const char *name;
    const char *id;
    int priority;
} Event;

static const Event REJECTED = {"rejected", "e6aae203c68e4c4bad21af3043a68255", LOG_WARNING};
static const Event REQUESTED = {"requested", "3eab0effd9864705ab541524d684448f", LOG_NOTICE};
static const Event FILLED = {"filled", "5c0f0b7e6d2a4a51b3c98e47a1d6f2c4", LOG_NOTICE};
static const Event DECIDED = {"decided", "bf7d9d29226c49409ff4dad01bcd9029", LOG_NOTICE};
static const Event FILE_OPENED = {"file-opened", "bf7f4b9ea0a5424cb1b8fd3bf23a2e4a", LOG_INFO};
static const Event STEP_STARTED = {"step-started", "d037e539e7bf44fd8b82b56b8fdd9b95", LOG_INFO};
static const Event STEP_FINISHED = {"step-finished", "a400936e6b59486680911e8ecf4f02a4", LOG_INFO};
static const Event FINISHED = {"finished", "1724131276bb41debc1ed25cd43ca1b3", LOG_NOTICE};
static const Event SESSION_OPENED = {"session-opened", "8a41c6d07f3b4e95a2d1b7c5e9f04638",
                                     LOG_NOTICE};
static const Event CONFIRMED = {"confirmed", "3d9b6f1c52e84a07b1c47a9e60d5f283", LOG_NOTICE};
static const Event ROLLED_BACK = {"rolled-back", "c7e2a4589f0d4b36a85e1d3b7f69c041", LOG_NOTICE};
static const Event CHANGES_READ = {"changes-read", "69f0d83b1a7c4e52b4d6e90c25a8f317", LOG_NOTICE};

static PbAuditListener listening;

void pb_audit_listen(PbAuditListener listener)
{
    listening = listener;
}

G_GNUC_PRINTF(3, 4)
static GString *record_new(const Event *event, const PbAuditSubject *subject, const char *format,
                           ...)
{
    GString *record = g_string_new("SYSLOG_IDENTIFIER=planbroker\n");
    g_autoptr(GString) message = g_string_new(NULL);
    va_list arguments;

    if (subject->job)
        g_string_printf(message, "job %s: %s", subject->job,
                        subject->is_filled ? "as filled in, " : "");
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);

    pb_journal_add(record, "MESSAGE", message->str);
    pb_journal_add(record, "MESSAGE_ID", event->id);
    pb_journal_add_number(record, "PRIORITY", event->priority);
    pb_journal_add_number(record, "SYSLOG_FACILITY", LOG_FAC(LOG_AUTHPRIV));
    pb_journal_add(record, "PLANBROKER_EVENT", event->name);
    pb_journal_add(record, "PLANBROKER_JOB", subject->job);
    pb_journal_add(record, "PLANBROKER_DIGEST", subject->digest);
    pb_journal_add_number(record, "PLANBROKER_REQUESTER_UID", subject->uid);
    pb_journal_add_number(record, "PLANBROKER_REQUESTER_PID", subject->pid);
    if (subject->question)
        pb_journal_add_number(record, "PLANBROKER_QUESTION", subject->question);
    pb_journal_add(record, "PLANBROKER_GRANT", subject->grant.giver ? subject->grant.job : NULL);
    pb_journal_add(record, "PLANBROKER_GRANTED_BY", subject->grant.giver);
    if (listening)
        listening(event->name, subject, message->str);
    return record;
}

static void add_claim(GString *record, const char *name, const char *claim)
{
    g_autofree char *escaped = claim ? pb_text_escape(claim) : NULL;

    pb_journal_add(record, name, escaped);
}

GString *pb_audit_session_opened(const PbAuditSubject *subject, guint seconds)
{
    return record_new(&SESSION_OPENED, subject,
                      "uid %u opened a session, and may approve without a password for up to %u s",
                      subject->uid, seconds);
}

GString *pb_audit_rejected(const PbAuditSubject *subject, const char *name, const char *message)
{
    GString *record =
        record_new(&REJECTED, subject, "rejected a request from uid %u: %s", subject->uid, message);

    pb_journal_add(record, "PLANBROKER_ERROR", name);
    return record;
}

GString *pb_audit_requested(const PbAuditSubject *subject, const PbPlan *plan,
                            const char *rendering)
{
    const char *requester = pb_plan_get_requester(plan)->name;
    g_autofree char *summary = pb_render_summary(plan);
    const char *parent = pb_plan_get_options(plan)->parent;
    GString *record = record_new(&REQUESTED, subject, "%s%s%s asks %s %s", requester,
                                 parent ? " within job " : "", parent ? parent : "",
                                 pb_plan_get_grant(plan) ? "for" : "to run", summary);

    pb_journal_add(record, "PLANBROKER_REQUESTER", requester);
    pb_journal_add(record, "PLANBROKER_PARENT", parent);
    pb_journal_add(record, "PLANBROKER_PLAN", rendering);
    add_claim(record, "PLANBROKER_REASON", pb_plan_get_options(plan)->reason);
    add_claim(record, "PLANBROKER_LABEL", pb_plan_get_options(plan)->label);
    return record;
}

GString *pb_audit_filled(const PbAuditSubject *subject, const PbPlan *filled, const char *rendering)
{
    g_autofree char *summary = pb_plan_count_steps(filled) > 0
                                   ? pb_render_summary(filled)
                                   : pb_text_excerpt(pb_plan_get_file(filled, 0)->path);
    GString *record = record_new(&FILLED, subject, "it comes to %s", summary);

    pb_journal_add(record, "PLANBROKER_PLAN", rendering);
    return record;
}

char *pb_ruling_name_approver(const PbRuling *ruling)
{
    if (ruling->approver && ruling->login)
        return g_strdup_printf("%s (login %s)", ruling->approver, ruling->login);
    return g_strdup(ruling->approver);
}

static char *tell_ruling(const PbRuling *ruling, const char *approver)
{
    static const char *const WORDS[] = {
        [PB_AUTHORITY_ROOT] = "allowed, since root asked",
        [PB_AUTHORITY_RULE] = "allowed by a polkit rule",
        [PB_AUTHORITY_REMEMBERED] = "approved by an answer that polkit remembered",
        [PB_AUTHORITY_HUMAN] = "approved by a person",
    };

    if (ruling->authority == PB_AUTHORITY_NONE)
        return g_strdup_printf("will not run (%s): %s", pb_error_get_info(ruling->fault.code)->name,
                               ruling->fault.message);
    if (ruling->authority == PB_AUTHORITY_GRANT)
        return g_strdup_printf("allowed by grant %s, which %s gave", ruling->grant.job,
                               ruling->grant.giver);
    return g_strjoin(": ", WORDS[ruling->authority], approver, NULL);
}

GString *pb_audit_decided(const PbAuditSubject *subject, const PbRuling *ruling)
{
    const gboolean runs = ruling->authority != PB_AUTHORITY_NONE;
    g_autofree char *approver = pb_ruling_name_approver(ruling);
    g_autofree char *words = tell_ruling(ruling, approver);
    GString *record = record_new(&DECIDED, subject, "%s", words);

    pb_journal_add(record, "PLANBROKER_DECISION", runs ? "allow" : "deny");
    pb_journal_add(record, "PLANBROKER_AUTHORIZED_BY",
                   runs ? PB_AUTHORITY_NAMES[ruling->authority] : NULL);
    pb_journal_add(record, "PLANBROKER_APPROVER", approver);
    pb_journal_add(record, "PLANBROKER_APPROVER_LOGIN", ruling->login);
    pb_journal_add(record, "PLANBROKER_IN_SESSION", ruling->in_session ? "true" : NULL);
    pb_journal_add(record, "PLANBROKER_ERROR", pb_error_get_info(ruling->fault.code)->name);
    return record;
}

static void add_identity(GString *record, const PbAccount *account)
{
    pb_journal_add(record, "PLANBROKER_USER", account->user);
    pb_journal_add(record, "PLANBROKER_GROUP", account->group);
}

GString *pb_audit_file_opened(const PbAuditSubject *subject, const PbFile *file,
                              const char *escalator, const char *problem)
{
    g_autofree char *path = pb_context_to_host_path(file->context, file->path);
    g_autofree char *quoted = pb_text_quote(path);
    const char *mode = PB_FILE_MODE_NAMES[file->mode];
    GString *record = problem ? record_new(&FILE_OPENED, subject, "%s", problem)
                              : record_new(&FILE_OPENED, subject, "opens %s as %s (%s)", quoted,
                                           file->account->name, mode);

    add_identity(record, file->account);
    pb_journal_add(record, "PLANBROKER_PATH", path);
    pb_journal_add(record, "PLANBROKER_MODE", mode);
    pb_journal_add(record, "PLANBROKER_ESCALATOR", escalator);
    pb_journal_add(record, "PLANBROKER_ERROR", problem);
    return record;
}

static GString *add_step(GString *record, const PbStep *step, const char *escalator)
{
    g_autofree const char **words = pb_step_get_words(step);
    g_autoptr(GString) argv = g_string_new(NULL);

    pb_json_add_strv(argv, NULL, words);
    pb_journal_add_number(record, "PLANBROKER_STEP", step->number);
    add_identity(record, step->account);
    pb_journal_add(record, "PLANBROKER_PROGRAM", step->command ? step->command[0] : NULL);
    pb_journal_add(record, "PLANBROKER_PATH", step->path);
    pb_journal_add(record, "PLANBROKER_ARGV", argv->str);
    pb_journal_add(record, "PLANBROKER_ESCALATOR", escalator);
    return record;
}

GString *pb_audit_step_started(const PbAuditSubject *subject, const PbStep *step,
                               const char *escalator)
{
    g_autofree char *line = pb_render_step(step);

    return add_step(record_new(&STEP_STARTED, subject, "step %u starts: %s", step->number, line),
                    step, escalator);
}

static GString *record_end(const Event *event, const PbAuditSubject *subject, const char *what,
                           const PbAuditEnd *end)
{
    GString *record =
        record_new(event, subject, "%s%s, status %d%s%s", what, end->state, end->exit_code,
                   end->message ? ": " : "", end->message ? end->message : "");

    pb_journal_add(record, "PLANBROKER_STATE", end->state);
    pb_journal_add_number(record, "PLANBROKER_EXIT_CODE", end->exit_code);
    pb_journal_add(record, "PLANBROKER_ERROR", end->code);
    return record;
}

GString *pb_audit_step_finished(const PbAuditSubject *subject, const PbStep *step,
                                const char *escalator, const PbAuditEnd *end)
{
    g_autofree char *what = g_strdup_printf("step %u ", step->number);

    return add_step(record_end(&STEP_FINISHED, subject, what, end), step, escalator);
}

GString *pb_audit_confirmed(const PbAuditSubject *subject, uid_t uid)
{
    return record_new(&CONFIRMED, subject, "uid %u confirmed it, so its changes stay", uid);
}

GString *pb_audit_changes_read(const PbAuditSubject *subject, uid_t uid, guint private_files)
{
    return record_new(&CHANGES_READ, subject, "uid %u read its changes to %u private file%s", uid,
                      private_files, private_files > 1 ? "s" : "");
}

GString *pb_audit_rolled_back(const PbAuditSubject *subject, const GPtrArray *problems)
{
    return record_new(&ROLLED_BACK, subject, "its kept files were put back%s%s",
                      problems->len > 0 ? ", but " : "",
                      problems->len > 0 ? (const char *)problems->pdata[0] : "");
}

GString *pb_audit_finished(const PbAuditSubject *subject, const PbAuditEnd *end)
{
    GString *record = record_end(&FINISHED, subject, "", end);

    for (gsize i = 0; end->changed && end->changed[i] && i < MAX_RECORDED_PATHS; i++)
        add_claim(record, "PLANBROKER_CHANGED", end->changed[i]);
    return record;
}
