/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-bus.h"

/* How a program asks perfqd things and waits for the answers. */

typedef struct
{
  gboolean system;
  char *address; /* (nullable) takes precedence */
  gboolean no_ask_password;
} PqBusChoice;

/* A private connection to that bus. */
GDBusConnection *pq_client_connect (const PqBusChoice *choice, GError **error);

/* Calls perfqd, which the bus starts if it can. A failure is in words for the user. */
GVariant *pq_client_call (GDBusConnection *bus,
                          const char *path,
                          const char *interface,
                          const char *method,
                          GVariant *parameters,
                          const char *reply_type,
                          GError **error);

/* The same in two halves, for a caller that has work to do between them. The second frees it. */
typedef struct _PqCall PqCall;

PqCall *pq_call_begin (GDBusConnection *bus,
                       const char *path,
                       const char *interface,
                       const char *method,
                       GVariant *parameters,
                       const char *reply_type);
GVariant *pq_call_finish (PqCall *self, GError **error);

/* Whether a call could make polkit ask for a password. If not, threads may make calls at once. */
gboolean pq_client_may_be_challenged (GDBusConnection *bus);

/* The a{sv} of one of the root's interfaces. */
GVariant *pq_client_get_properties (GDBusConnection *bus, const char *interface, GError **error);

/* Whether @error says that perfqd or its bus is not there, which may pass. */
gboolean pq_client_is_away (const GError *error);

/* From now on no call starts perfqd or asks for a password, so a command that runs on
 * lets an operator stop the one and decline the other. */
void pq_client_stop_activating (void);

/* The same, and no call waits for longer than this. */
void pq_client_set_unattended (int timeout_ms);

/* Closes and clears *@bus, if it is set. */
void pq_client_disconnect (GDBusConnection **bus);
