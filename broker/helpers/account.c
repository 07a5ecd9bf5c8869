/* The account helper. pam_unix can tell an expired account from a good one only as root, so the
 * daemon starts this through the escalator, once, and asks it one question about a uid: may that
 * account be used now? It never authenticates, and so never sees a password. */
#include "helpers/serve.h"

#include <pwd.h>
#include <security/pam_appl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SERVICE "planbroker"

enum {
    /* The daemon gives up sooner; this only keeps a hung module from staying for ever. */
    LONGEST_CHECK_SECONDS = 60,
};

/* Notes down errors, such as the reason for a refusal, and answers no prompt. */
static int converse(int count, const struct pam_message **messages, struct pam_response **responses,
                    void *report)
{
    for (int i = 0; i < count; i++) {
        if (messages[i]->msg_style != PAM_ERROR_MSG && messages[i]->msg_style != PAM_TEXT_INFO)
            return PAM_CONV_ERR;
        if (messages[i]->msg_style == PAM_ERROR_MSG)
            (void)dprintf(*(int *)report, "%s\n", messages[i]->msg);
    }
    *responses = count > 0 ? calloc((size_t)count, sizeof **responses) : NULL;
    return *responses ? PAM_SUCCESS : PAM_CONV_ERR;
}

static int check_account(uid_t uid, int report)
{
    const struct pam_conv conversation = {converse, &report};
    const struct passwd *entry = getpwuid(uid);
    pam_handle_t *pam = NULL;

    int result = entry ? pam_start(SERVICE, entry->pw_name, &conversation, &pam) : PAM_USER_UNKNOWN;
    if (result != PAM_SUCCESS)
        return result;
    /* pam_access and pam_time match on the terminal, and there is none. */
    result = pam_set_item(pam, PAM_TTY, SERVICE);
    if (result == PAM_SUCCESS)
        result = pam_acct_mgmt(pam, 0);
    pam_end(pam, result);
    return result;
}

/* Loading the modules is half of a check's time, so the children inherit them. Each still reads the
 * configuration afresh, and reports what is wrong with it. */
static void load_modules(void)
{
    static const struct pam_conv SILENCE;
    static pam_handle_t *holder;

    alarm(LONGEST_CHECK_SECONDS);
    (void)pam_start(SERVICE, NULL, &SILENCE, &holder);
    alarm(0);
}

int main(void)
{
    const int daemon = pb_serve_begin();

    load_modules();

    const PbWireMessage question = pb_serve_fork(daemon);

    alarm(LONGEST_CHECK_SECONDS);
    const int report = memfd_create("report", MFD_CLOEXEC);
    const int result = check_account((uid_t)question.header.uid, report);
    PbWireMessage verdict = pb_wire_message(PB_WIRE_VERDICT, result, 0);

    if (result != PAM_SUCCESS) {
        (void)dprintf(report, "(%s)", pam_strerror(NULL, result));
        verdict.fds[PB_SLOT_REPORT] = report;
    }
    return pb_wire_send(question.fds[PB_SLOT_CHANNEL], &verdict) ? EXIT_SUCCESS : EXIT_FAILURE;
}
