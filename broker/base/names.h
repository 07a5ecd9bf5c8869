/* The broker's names on the system bus. */
#pragma once

#define PB_BUS_NAME "org.planbroker.Broker1" /* its interface too */
#define PB_BUS_PATH "/org/planbroker/Broker1"
#define PB_BUS_JOBS PB_BUS_PATH "/jobs/" /* before a job's id */
#define PB_BUS_JOB_INTERFACE "org.planbroker.Job1"
#define PB_BUS_ERRORS "org.planbroker.Error."
