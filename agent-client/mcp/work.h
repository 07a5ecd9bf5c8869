/* Does what one tool call asks for. It blocks, so each call has a thread of its own. */
#pragma once

#include "agent-client/mcp/answer.h"
#include "agent-client/mcp/tools.h"

/* The connections, and how far the model has read each job. Calls share it. */
typedef struct PbMcpWorkshop PbMcpWorkshop;

/* `host` is for calls that name none, and may be NULL. */
PbMcpWorkshop *pb_mcp_workshop_new(const char *host);

/* From now on no call waits for a job. */
void pb_mcp_workshop_hurry(PbMcpWorkshop *workshop);

typedef struct {
    const PbMcpArguments *arguments;
    GCancellable *cancelled; /* withdraws the call's job if that is still pending */
    void (*report)(gpointer data, const char *status);
    gpointer data;
} PbMcpWork;

void pb_mcp_work(PbMcpWorkshop *workshop, const PbMcpWork *work, PbMcpAnswer *answer);
