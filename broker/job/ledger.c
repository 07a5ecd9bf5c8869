#include "job/ledger.h"

#include "base/json.h"
#include "job/registry.h"

struct PbLedger {
    PbEntry *entry;
    PbPlan *plan;
    char *digest;
    PbAuditSubject subject;
    PbUser *user;
    gboolean approved;
    gsize charged;
};

PbLedger *pb_ledger_open(const PbPeer *requester, const PbProposal *proposal, const char *key,
                         GError **error)
{
    PbPlan *plan = pb_proposal_get_plan(proposal);
    const char *hash = pb_request_get_hash(pb_plan_get_request(plan));
    PbRecordHeader header = {pb_peer_get_subject(requester).uid, pb_peer_get_pid(requester),
                             g_get_real_time(), g_strdup(key), key ? g_strdup(hash) : NULL};
    PbEntry *entry = pb_store_create(pb_registry_get_store(), &header, error);

    if (!entry)
        return NULL;

    char *digest = g_strdup(pb_proposal_get_digest(proposal));
    const PbLedger ledger = {
        .entry = entry,
        .plan = pb_plan_ref(plan),
        .digest = digest,
        .subject = {pb_entry_get_job(entry), digest, header.uid, header.pid},
        .user = pb_peer_get_user(requester),
    };
    return g_memdup2(&ledger, sizeof ledger);
}

PbEntry *pb_ledger_get_entry(const PbLedger *ledger)
{
    return ledger->entry;
}

const PbAuditSubject *pb_ledger_get_subject(const PbLedger *ledger)
{
    return &ledger->subject;
}

static void list_cleanups(GString *out, const PbFlow *flow, gboolean in_cleanup)
{
    if (flow->kind == PB_FLOW_STEP && in_cleanup)
        pb_json_add_int(out, NULL, flow->first_step + 1);
    for (guint i = 0; i < flow->children->len; i++)
        list_cleanups(out, pb_flow_child(flow, i),
                      in_cleanup || (flow->kind == PB_FLOW_FINALLY && i == 1));
}

gboolean pb_ledger_save(PbLedger *ledger, const PbResult *result, GError **error)
{
    g_autoptr(GString) cleanups = g_string_new("[");
    g_autofree char *text = pb_result_format(result);

    list_cleanups(cleanups, pb_plan_get_flow(ledger->plan), FALSE);
    pb_json_end_array(cleanups);

    g_autofree char *line = pb_record_format_result(text, cleanups->str);
    return pb_entry_append(ledger->entry, line, error);
}

gboolean pb_ledger_save_step(PbLedger *ledger, const PbStep *step, const PbOutcome *outcome,
                             GError **error)
{
    g_autofree char *text = pb_result_format_step(step, outcome);
    g_autofree char *line = pb_record_format_step(text);

    return pb_entry_append(ledger->entry, line, error);
}

static void send_rationed(PbLedger *ledger, GString *record, PbJournalHandler handler,
                          gpointer data)
{
    if (!ledger->approved) {
        ledger->charged += record->len;
        pb_user_charge_audit(ledger->user, record->len);
    }
    pb_journal_send(record, handler, data);
}

void pb_ledger_record_request(PbLedger *ledger, PbProposal *proposal, PbJournalHandler handler,
                              gpointer data)
{
    g_autofree char *text = pb_proposal_take_audit_text(proposal);

    send_rationed(ledger,
                  pb_audit_requested(&ledger->subject, pb_proposal_get_plan(proposal), text),
                  handler, data);
}

/* polkit does not say whose password a dialog took, so that counts as the requester's answer. */
static PbGrantName name_own_grant(const PbLedger *ledger, const PbRuling *ruling)
{
    const PbAccount *requester = pb_plan_get_requester(ledger->plan);
    g_autofree char *approver = pb_ruling_name_approver(ruling);
    PbGrantName name = {g_intern_string(approver ? approver : requester->name),
                        approver ? ruling->approver_uid : requester->uid};

    g_strlcpy(name.job, ledger->subject.job, sizeof name.job);
    return name;
}

void pb_ledger_record_ruling(PbLedger *ledger, const PbRuling *ruling, PbJournalHandler handler,
                             gpointer data)
{
    if (ruling->authority != PB_AUTHORITY_NONE) {
        pb_user_refund_audit(ledger->user, ledger->charged);
        ledger->charged = 0;
        ledger->approved = TRUE;
        ledger->subject.grant =
            pb_plan_get_grant(ledger->plan) ? name_own_grant(ledger, ruling) : ruling->grant;
    }
    send_rationed(ledger, pb_audit_decided(&ledger->subject, ruling), handler, data);
}

static PbAuditSubject make_later_subject(const PbLedger *ledger, const PbProposal *proposal)
{
    PbAuditSubject subject = ledger->subject;

    subject.is_filled = TRUE;
    subject.question = pb_proposal_get_sequel(proposal)->question;
    if (subject.question)
        subject.digest = pb_proposal_get_digest(proposal);
    return subject;
}

void pb_ledger_record_filled(PbLedger *ledger, PbProposal *proposal, PbJournalHandler handler,
                             gpointer data)
{
    const PbAuditSubject subject = make_later_subject(ledger, proposal);
    g_autofree char *text = pb_proposal_take_audit_text(proposal);

    pb_journal_send(pb_audit_filled(&subject, pb_proposal_get_sequel(proposal)->filled, text),
                    handler, data);
}

void pb_ledger_record_later_ruling(PbLedger *ledger, const PbProposal *proposal,
                                   const PbRuling *ruling, PbJournalHandler handler, gpointer data)
{
    if (ruling->grant.giver)
        ledger->subject.grant = ruling->grant;

    const PbAuditSubject subject = make_later_subject(ledger, proposal);
    pb_journal_send(pb_audit_decided(&subject, ruling), handler, data);
}

void pb_ledger_record_end(PbLedger *ledger, const PbResult *result, gboolean started,
                          PbOutput *const outputs[PB_STREAM_COUNT], PbJournalHandler handler,
                          gpointer data)
{
    g_autofree char *text = pb_result_format(result);
    const PbRecordEnd stored = {
        text, {pb_output_get_total(outputs[PB_STDOUT]), pb_output_get_total(outputs[PB_STDERR])}};
    const PbAuditEnd told = pb_result_get_end(result);

    pb_entry_end(ledger->entry, &stored, started);
    send_rationed(ledger, pb_audit_finished(&ledger->subject, &told), handler, data);
}

void pb_ledger_close(PbLedger *ledger, gboolean journal_took_it)
{
    pb_entry_close(ledger->entry, journal_took_it);
    pb_plan_unref(ledger->plan);
    g_free(ledger->digest);
    g_free(ledger);
}
