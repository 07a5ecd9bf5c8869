/* What a job leaves behind: its entry in the store, and its records in the journal. Until the job
 * is approved, those count against its user's ration. */
#pragma once

#include "bus/peer.h"
#include "job/proposal.h"
#include "job/result.h"
#include "store/entry.h"

#define PB_JOURNAL_UNAVAILABLE                                                                     \
    "the journal does not take the broker's records, and nothing runs without one; look at "       \
    "systemd-journald.service"

typedef struct PbLedger PbLedger;

/* Makes the entry, and with it the job's id. `key` is the hash of the request's id, or NULL. */
PbLedger *pb_ledger_open(const PbPeer *requester, const PbProposal *proposal, const char *key,
                         GError **error);

PbEntry *pb_ledger_get_entry(const PbLedger *ledger);
const PbAuditSubject *pb_ledger_get_subject(const PbLedger *ledger);

/* Stores the result so far, for the next daemon should this one die. */
gboolean pb_ledger_save(PbLedger *ledger, const PbResult *result, GError **error);
gboolean pb_ledger_save_step(PbLedger *ledger, const PbStep *step, const PbOutcome *outcome,
                             GError **error);

/* These send a record. `handler` may be NULL. */
void pb_ledger_record_request(PbLedger *ledger, PbProposal *proposal, PbJournalHandler handler,
                              gpointer data);
void pb_ledger_record_ruling(PbLedger *ledger, const PbRuling *ruling, PbJournalHandler handler,
                             gpointer data);

/* These two are about a proposal with a sequel. */
void pb_ledger_record_filled(PbLedger *ledger, PbProposal *proposal, PbJournalHandler handler,
                             gpointer data);
void pb_ledger_record_later_ruling(PbLedger *ledger, const PbProposal *proposal,
                                   const PbRuling *ruling, PbJournalHandler handler, gpointer data);
/* Stores the final result first. */
void pb_ledger_record_end(PbLedger *ledger, const PbResult *result, gboolean started,
                          PbOutput *const outputs[PB_STREAM_COUNT], PbJournalHandler handler,
                          gpointer data);

/* Frees the ledger, once the journal has taken the last record or failed to. */
void pb_ledger_close(PbLedger *ledger, gboolean journal_took_it);
