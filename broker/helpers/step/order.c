#include "helpers/step/order.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

void pb_order_give_up(int parent, PbWireStage stage)
{
    const PbWireMessage failure = pb_wire_message(PB_WIRE_FAILED, errno, (int32_t)stage);

    pb_wire_send(parent, &failure);
    _exit(EXIT_FAILURE);
}

void pb_order_become_identity(const PbOrder *order, int parent)
{
    const pid_t supervisor = getppid();

    umask(pb_order_has(order, PB_WIRE_UMASK) ? (mode_t)order->message.header.value
                                             : S_IWGRP | S_IWOTH);
    errno = ESRCH;
    if (order->identity->uid != order->message.header.uid || !pb_identity_assume(order->identity))
        pb_order_give_up(parent, PB_STAGE_IDENTITY);
    /* A change of identity clears this, so it comes after. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        pb_order_give_up(parent, PB_STAGE_SETUP);
}
