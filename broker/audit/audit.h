/* The audit's records, built for pb_journal_send(). A MESSAGE is one line in which a requester's
 * text stands only quoted or escaped. The catalog in data/ explains each MESSAGE_ID. */
#pragma once

#include "audit/journal.h"
#include "base/error.h"
#include "plan/bound/plan.h"

/* A grant, as records and results name it. Plain data, to be copied. */
typedef struct {
    const char *giver; /* interned; NULL for no grant */
    uid_t giver_uid;
    char job[16];
} PbGrantName;

/* What every record of a job or request repeats. */
typedef struct {
    const char *job;    /* NULL for a rejected request */
    const char *digest; /* likewise */
    uid_t uid;
    pid_t pid;
    gboolean is_filled; /* the record is about what was filled in, not about the whole job */
    guint question;     /* a later question's number, and then `digest` is its own; or 0 */
    PbGrantName grant;  /* the one that has covered the job, or that the job is */
} PbAuditSubject;

/* What was decided about a job: an authority by which it runs, or a fault by which it ends. */
typedef struct {
    PbAuthority authority;
    PbFault fault;
    const char *approver; /* who answered, where known */
    const char *login;    /* the login behind the approver, where it is another account */
    uid_t approver_uid;
    gboolean in_session; /* the approver typed no password for this */
    PbGrantName grant;   /* with PB_AUTHORITY_GRANT */
} PbRuling;

typedef struct {
    const char *state;
    int exit_code;
    const char *code;     /* a job's error, or NULL */
    const char *message;  /* or NULL */
    char *const *changed; /* the paths that a job changed, or NULL */
} PbAuditEnd;

/* Hears of each record as it is built. */
typedef void (*PbAuditListener)(const char *event, const PbAuditSubject *subject,
                                const char *message);
void pb_audit_listen(PbAuditListener listener);

/* With the login behind the approver, or NULL where the ruling names nobody. */
char *pb_ruling_name_approver(const PbRuling *ruling);

/* The subject is the approver. */
GString *pb_audit_session_opened(const PbAuditSubject *subject, guint seconds);
GString *pb_audit_rejected(const PbAuditSubject *subject, const char *name, const char *message);
GString *pb_audit_requested(const PbAuditSubject *subject, const PbPlan *plan,
                            const char *rendering);
/* `filled` has the steps and files that were filled in. A `decided` follows. */
GString *pb_audit_filled(const PbAuditSubject *subject, const PbPlan *filled,
                         const char *rendering);
GString *pb_audit_decided(const PbAuditSubject *subject, const PbRuling *ruling);
GString *pb_audit_file_opened(const PbAuditSubject *subject, const PbFile *file,
                              const char *escalator, const char *problem);
GString *pb_audit_step_started(const PbAuditSubject *subject, const PbStep *step,
                               const char *escalator);
GString *pb_audit_step_finished(const PbAuditSubject *subject, const PbStep *step,
                                const char *escalator, const PbAuditEnd *end);
/* `uid` is who did that. */
GString *pb_audit_confirmed(const PbAuditSubject *subject, uid_t uid);
GString *pb_audit_changes_read(const PbAuditSubject *subject, uid_t uid, guint private_files);
GString *pb_audit_rolled_back(const PbAuditSubject *subject, const GPtrArray *problems);
GString *pb_audit_finished(const PbAuditSubject *subject, const PbAuditEnd *end);
