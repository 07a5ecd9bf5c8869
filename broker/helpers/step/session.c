#include "helpers/step/session.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <security/pam_appl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define SERVICE "planbroker-session"
#define REQUESTER "SUDO_USER="

enum {
    USUAL_OPEN_FILES = 1024, /* programs that use select() count on it */
};

static pam_handle_t *pam;

static bool lower_limit(int resource, rlim_t soft)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

/* As with pam_loginuid, a kernel without auditing or a container may not allow it. */
static void set_login(uint32_t uid)
{
    pb_autofd int fd = open("/proc/self/loginuid", O_WRONLY | O_CLOEXEC);

    if (fd >= 0)
        dprintf(fd, "%u", uid);
}

static int refuse_to_converse(int count, const struct pam_message **messages,
                              struct pam_response **responses, void *data)
{
    return PAM_CONV_ERR;
}

static int begin_pam(const PbOrder *order)
{
    static const struct pam_conv CONVERSATION = {refuse_to_converse, NULL};
    int result = pam_start(SERVICE, order->identity->name, &CONVERSATION, &pam);

    for (char **variable = order->spec.environment; result == PAM_SUCCESS && *variable;
         variable++) {
        if (strncmp(*variable, REQUESTER, strlen(REQUESTER)) == 0)
            result = pam_set_item(pam, PAM_RUSER, *variable + strlen(REQUESTER));
    }
    return result == PAM_SUCCESS ? pam_open_session(pam, PAM_SILENT) : result;
}

const char *pb_session_open(const PbOrder *order)
{
    if (!lower_limit(RLIMIT_CORE, 0) || !lower_limit(RLIMIT_NOFILE, USUAL_OPEN_FILES))
        return strerror(errno);
    if (pb_order_has(order, PB_WIRE_LOGIN))
        set_login((uint32_t)order->message.header.detail);

    const int result = pb_order_has(order, PB_WIRE_SESSION) ? begin_pam(order) : PAM_SUCCESS;
    return result == PAM_SUCCESS ? NULL : pam_strerror(pam, result);
}

void pb_session_close(void)
{
    if (pam)
        pam_end(pam, pam_close_session(pam, PAM_SILENT));
}
