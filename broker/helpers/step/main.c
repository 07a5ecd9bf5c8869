/* The step helper: what sudo or pkexec starts, as root, for each step and file of a plan.
 *
 *   step-helper --user NAME -- PROGRAM [ARGUMENT...]
 *   step-helper --user NAME --open MODE PATH [BENEATH]
 *   step-helper --user NAME --shared          the requester's own steps and files, and saved copies
 *
 * NAME is "USER" or "USER:GROUP". It trusts the daemon, which has authorized the step; only the
 * planbroker account may start it. An escalated step's argv is the one on the command line, where
 * the escalator has logged it. */
#include "common/cleanup.h"
#include "helpers/serve.h"
#include "helpers/step/session.h"
#include "helpers/step/supervise.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    ARGUMENT_USER = 2,
    ARGUMENT_MODE = 3,
    ARGUMENT_WORDS = 4,
};

static void receive_order(int daemon, PbOrder *order)
{
    struct stat st;

    const int received = pb_wire_receive(daemon, &order->message);
    if (received == 0)
        exit(EXIT_SUCCESS);
    if (received < 0)
        err(EXIT_FAILURE, "cannot understand planbrokerd; restart planbroker.service");

    pb_autofd int spec = pb_fd_steal(&order->message.fds[PB_SLOT_SPEC]);
    const size_t size = fstat(spec, &st) == 0 ? (size_t)st.st_size : 0;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, spec, 0);
    if (bytes == MAP_FAILED || !pb_wire_parse_spec(bytes, size, &order->spec))
        errx(EXIT_FAILURE, "planbrokerd sent a malformed step");
}

static void take_paths(PbOrder *order)
{
    char **next = order->spec.environment;

    if (*next && **next == '.')
        order->relative = *next++;
    for (order->guarded = next; *next && **next == '/'; next++)
        order->guarded_count++;
    order->spec.environment = next;
}

int main(int argc, char **argv)
{
    static PbIdentity identity;
    static PbOrder order = {.identity = &identity};

    if (argc <= ARGUMENT_MODE || strcmp(argv[1], "--user") != 0)
        errx(EXIT_FAILURE, "this program is started by planbrokerd; see planbrokerd(8)");

    int daemon = pb_serve_begin();
    const bool shared = strcmp(argv[ARGUMENT_MODE], "--shared") == 0;

    if (!pb_identity_look_up(argv[ARGUMENT_USER], &identity))
        errx(EXIT_FAILURE, "cannot look up the account %s", argv[ARGUMENT_USER]);
    if (shared)
        daemon = pb_serve_fork(daemon).fds[PB_SLOT_CHANNEL];
    receive_order(daemon, &order);
    take_paths(&order);
    if (!shared)
        order.spec.words = argv + ARGUMENT_WORDS;

    const uint32_t type = order.message.header.type;
    const char *mode = type == PB_WIRE_START ? "--" : type == PB_WIRE_OPEN ? "--open" : NULL;
    if (!mode || !order.spec.words[0] || (!shared && strcmp(argv[ARGUMENT_MODE], mode) != 0))
        errx(EXIT_FAILURE, "planbrokerd's message does not match the command line");

    const char *refusal = pb_session_open(&order);
    if (refusal)
        errx(EXIT_FAILURE, "the PAM service planbroker-session gives %s no session: %s",
             identity.name, refusal);

    const int status = pb_supervise(&order, daemon);
    pb_session_close();
    return status;
}
