/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-gate.h"

#include "perfq-bus.h"

#define KIB ((gsize) 1024)

/* What a call takes beside its body, while it waits for polkit or for applications. */
#define CALL_BYTES (8 * KIB)
/* A whole batch, and one that has been answered but not yet freed. */
#define SENDER_BYTES (2560 * KIB)
#define ALL_BYTES (8192 * KIB)
/* Past that, a small call still passes if it is its sender's only one. The bus limits senders. */
#define SMALL_BYTES (CALL_BYTES + 8 * KIB)

typedef struct
{
  char *sender; /* (owned) */
  gsize size;
} Charge;

G_LOCK_DEFINE_STATIC (ledger);
static GHashTable *sender_bytes; /* (element-type utf8 gsize) none is 0 */
static gsize all_bytes;

static gsize
get_balance (const char *sender)
{
  return GPOINTER_TO_SIZE (g_hash_table_lookup (sender_bytes, sender));
}

static void
set_balance (const char *sender, gsize balance)
{
  all_bytes += balance - get_balance (sender);
  if (balance == 0)
    g_hash_table_remove (sender_bytes, sender);
  else
    g_hash_table_insert (sender_bytes, g_strdup (sender), GSIZE_TO_POINTER (balance));
}

static void
refund_charge (gpointer data)
{
  Charge *charge = data;

  G_LOCK (ledger);
  set_balance (charge->sender, get_balance (charge->sender) - charge->size);
  G_UNLOCK (ledger);
  g_free (charge->sender);
  g_free (charge);
}

/* The charge lasts for as long as the message does. */
static gboolean
admit_message (GDBusMessage *message, const char *sender, gsize size)
{
  Charge *charge;
  gboolean fits;
  gsize balance;

  G_LOCK (ledger);
  if (sender_bytes == NULL)
    sender_bytes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  balance = get_balance (sender) + size;
  fits = balance <= SENDER_BYTES && (all_bytes + size <= ALL_BYTES || balance <= SMALL_BYTES);
  if (fits)
    set_balance (sender, balance);
  G_UNLOCK (ledger);
  if (!fits)
    return FALSE;

  charge = g_new (Charge, 1);
  *charge = (Charge){ g_strdup (sender), size };
  g_object_set_data_full (G_OBJECT (message), "perfd-charge", charge, refund_charge);
  return TRUE;
}

static void
refuse_message (GDBusConnection *connection, GDBusMessage *call, gsize size)
{
  g_autoptr (GDBusMessage) reply = NULL;

  if (g_dbus_message_get_flags (call) & G_DBUS_MESSAGE_FLAGS_NO_REPLY_EXPECTED)
    return;

  if (size > SENDER_BYTES)
    reply = g_dbus_message_new_method_error (call, PERFQ_BUS_NAME ".Error.InvalidArgument",
                                             "The call has %zu bytes, more than any method takes",
                                             size - CALL_BYTES);
  else
    reply = g_dbus_message_new_method_error_literal (
        call, PERFQ_BUS_NAME ".Error.LimitExceeded",
        "Too many calls are waiting for perfqd. Try again shortly");
  g_dbus_connection_send_message (connection, reply, G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
}

/* In GDBus's thread. */
static GDBusMessage *
filter_message (GDBusConnection *connection,
                GDBusMessage *message,
                gboolean incoming,
                gpointer user_data)
{
  const char *sender = g_dbus_message_get_sender (message);
  GDBusMessageType type = g_dbus_message_get_message_type (message);
  GVariant *body = g_dbus_message_get_body (message);
  gsize size;

  if (!incoming || sender == NULL || g_str_equal (sender, PERFQ_DRIVER_NAME))
    return message;

  /* Only the bus has signals for us. */
  if (type == G_DBUS_MESSAGE_TYPE_SIGNAL)
    g_clear_object (&message);
  if (type != G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    return message;

  size = CALL_BYTES + (body != NULL ? g_variant_get_size (body) : 0);
  if (!admit_message (message, sender, size))
    {
      refuse_message (connection, message, size);
      g_clear_object (&message);
    }
  return message;
}

void
perfd_gate_install (GDBusConnection *connection)
{
  g_dbus_connection_add_filter (connection, filter_message, NULL, NULL);
}
