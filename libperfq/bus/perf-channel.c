/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-channel-private.h"

#include "perfq-bus.h"
#include <errno.h>
#include <poll.h>

/* Anybody on the bus can send us anything. perfqd's messages are far smaller than this. */
#define INBOX_BYTES 32768

/* What a host that is near its limit keeps for itself. */
#define SPARE_DESCRIPTORS 4

#define OWNER_RULE                                                                                 \
  "type='signal',sender='" PERFQ_DRIVER_NAME "',member='NameOwnerChanged',arg0='" PERFQ_BUS_NAME "'"

/* Naming no user lets the bus take the one that it sees, which differs in a user namespace. */
static const char greeting[] = "\0AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n";

static PerfFault
note_fault (PerfChannel *self, PerfFault fault, const char *text)
{
  g_strlcpy (self->text, text, sizeof self->text);
  return fault;
}

static PerfFault
note_loss (PerfChannel *self)
{
  return note_fault (self, PERF_FAULT_LOST, "The connection was lost");
}

gboolean
perf_channel_is_stopped (PerfChannel *self)
{
  gint64 stop_at = self->stop_at;

  return stop_at != 0 && (perf_ticket_is_reached (self->area->sync_answered, self->stop_ticket) ||
                          g_get_monotonic_time () >= stop_at);
}

gboolean
perf_channel_is_open (PerfChannel *self)
{
  return self->socket.fd != 0;
}

void
perf_channel_close (PerfChannel *self)
{
  perf_bell_close (self->bell, self->area);
  perf_fork_block ();
  perf_descriptor_close (&self->socket);
  perf_fork_unblock ();
  g_clear_pointer (&self->inbox, g_free);
  self->n_read = self->n_to_skip = 0;
  self->lost = TRUE;
}

static void
wait_for_socket (PerfChannel *self, short events, gint64 until)
{
  gint64 stop_at = self->stop_at;

  if (stop_at != 0 && (until < 0 || stop_at < until))
    until = stop_at;
  perf_bell_wait (self->bell, self->area, perf_channel_is_open (self) ? self->socket.fd : -1,
                  events, until, self->signals);

  if (perf_channel_is_open (self) &&
      (perf_descriptor_get (&self->socket) < 0 || perf_descriptor_get (&self->bell->socket) < 0))
    perf_channel_close (self);
}

/* Closes the channel if it fails, since half a message may have left. */
static gboolean
send_bytes (PerfChannel *self, gconstpointer bytes, gsize size)
{
  while (size > 0 && perf_channel_is_open (self))
    {
      gssize n = send (perf_descriptor_get (&self->socket), bytes, size, MSG_NOSIGNAL);

      if (n >= 0)
        {
          bytes = (const char *) bytes + n;
          size -= n;
        }
      else if (errno == EAGAIN && !perf_channel_is_stopped (self))
        wait_for_socket (self, POLLOUT, -1);
      else
        perf_channel_close (self);
    }
  return size == 0;
}

static void
discard_bytes (PerfChannel *self)
{
  gsize n = MIN (self->n_to_skip, self->n_read);

  self->n_to_skip -= n;
  self->n_read -= n;
  g_assert (self->inbox != NULL);
  memmove (self->inbox, self->inbox + n, self->n_read);
}

static void
receive_bytes (PerfChannel *self, gint64 until)
{
  gssize n;

  wait_for_socket (self, POLLIN, until);
  if (!perf_channel_is_open (self))
    return;
  n = recv (self->socket.fd, self->inbox + self->n_read, INBOX_BYTES - self->n_read, 0);
  if (n > 0)
    self->n_read += n;
  else if (n == 0 || errno != EAGAIN)
    perf_channel_close (self);
}

/* The next message that has come whole. It stays in the inbox until this is called again. */
static gboolean
next_message (PerfChannel *self, PerfHeader *header, PerfReader *body)
{
  while (perf_channel_is_open (self))
    {
      guint64 size;

      discard_bytes (self);
      if (self->n_read < PERF_MESSAGE_PREFIX_BYTES)
        break;
      size = perf_message_measure (self->inbox);
      if (size > self->n_read && size <= INBOX_BYTES)
        break;
      self->n_to_skip = size;
      if (size <= INBOX_BYTES && perf_message_parse (self->inbox, size, header, body))
        return TRUE;
    }
  return FALSE;
}

static guint32
next_serial (PerfChannel *self)
{
  return self->serial = MAX (1, self->serial + 1);
}

/* Tools that survey a bus call everybody, and would wait long for an answer. */
static void
answer_stranger (PerfChannel *self, const PerfHeader *call)
{
  PerfHeader header = { PERF_MESSAGE_RETURN, .reply_serial = call->serial,
                        .destination = call->sender };
  PerfWriter answer = { 0 };

  if (!g_str_equal (call->member, "Ping"))
    {
      header.type = PERF_MESSAGE_ERROR;
      header.error_name = PERFQ_DRIVER_NAME ".Error.UnknownMethod";
    }
  perf_writer_begin (&answer, &header);
  perf_writer_end (&answer, next_serial (self), 0);
  send_bytes (self, answer.data, answer.length);
  perf_writer_clear (&answer);
}

static gboolean
is_signal (const PerfHeader *header, const char *sender, const char *member, const char *signature)
{
  return header->type == PERF_MESSAGE_SIGNAL && *sender != '\0' &&
         g_str_equal (header->sender, sender) && g_str_equal (header->member, member) &&
         g_str_equal (header->signature, signature);
}

static void
dispatch_message (PerfChannel *self, const PerfHeader *header, PerfReader *body)
{
  if (is_signal (header, PERFQ_DRIVER_NAME, "NameOwnerChanged", "sss"))
    {
      perf_reader_get_string (body);
      self->lost |= *perf_reader_get_string (body) != '\0';
      self->newcomer = *perf_reader_get_string (body) != '\0';
    }
  else if (is_signal (header, self->service, "Configure", "a{sv}"))
    self->configure (body, self->user_data);
  else if (header->type == PERF_MESSAGE_CALL && !header->no_reply && *header->sender != '\0')
    answer_stranger (self, header);
}

void
perf_channel_wait (PerfChannel *self, gint64 until)
{
  PerfHeader header;
  PerfReader body;

  if (!next_message (self, &header, &body))
    {
      receive_bytes (self, until);
      if (!next_message (self, &header, &body))
        return;
    }
  dispatch_message (self, &header, &body);
}

void
perf_channel_pause (PerfChannel *self, gint64 duration)
{
  gint64 until = g_get_monotonic_time () + duration;

  while (!perf_channel_is_stopped (self) && g_get_monotonic_time () < until)
    perf_channel_wait (self, until);
}

static PerfFault
read_error (PerfChannel *self, const PerfHeader *header, PerfReader *body)
{
  static const char *const names[] = {
    [PERF_FAULT_NO_SERVICE] = PERFQ_DRIVER_NAME ".Error.ServiceUnknown",
    [PERF_FAULT_NO_OWNER] = PERFQ_DRIVER_NAME ".Error.NameHasNoOwner",
    [PERF_FAULT_BUSY] = PERFQ_BUS_NAME ".Error.LimitExceeded",
    [PERF_FAULT_FORMAT] = PERFQ_BUS_NAME ".Error.UnsupportedFormat",
    [PERF_FAULT_MALFORMED] = PERFQ_BUS_NAME ".Error.InvalidArgument",
  };
  PerfFault fault = PERF_FAULT_NO_SERVICE;

  while (fault < PERF_FAULT_OTHER && !g_str_equal (header->error_name, names[fault]))
    fault++;
  return note_fault (
      self, fault, *header->signature == 's' ? perf_reader_get_string (body) : header->error_name);
}

static PerfFault
await_reply (PerfChannel *self, guint32 serial, PerfHeader *header, PerfReader *body)
{
  for (;;)
    {
      while (next_message (self, header, body))
        if (header->reply_serial == serial && header->type == PERF_MESSAGE_RETURN)
          return PERF_FAULT_NONE;
        else if (header->reply_serial == serial && header->type == PERF_MESSAGE_ERROR)
          return read_error (self, header, body);
        else
          dispatch_message (self, header, body);

      if (self->lost || perf_channel_is_stopped (self))
        return note_loss (self);
      receive_bytes (self, -1);
    }
}

static PerfFault
make_call (PerfChannel *self, PerfHeader *header, PerfReader *body)
{
  guint32 serial = next_serial (self);

  perf_writer_end (&self->call, serial, 0);
  if (!send_bytes (self, self->call.data, self->call.length))
    return note_loss (self);
  return await_reply (self, serial, header, body);
}

static PerfFault
call_driver (PerfChannel *self, const char *member, const char *argument)
{
  PerfHeader header = {
    PERF_MESSAGE_CALL,         .destination = PERFQ_DRIVER_NAME,
    .path = PERFQ_DRIVER_PATH, .interface = PERFQ_DRIVER_NAME,
    .member = member,          .signature = argument != NULL ? "s" : NULL,
  };
  PerfReader body;

  perf_writer_begin (&self->call, &header);
  if (argument != NULL)
    perf_writer_add_string (&self->call, argument);
  return make_call (self, &header, &body);
}

static PerfFault
note_errno (PerfChannel *self)
{
  gboolean shortage = errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM;
  char buffer[128];

  /* g_strerror() takes a lock. */
  return note_fault (self, shortage ? PERF_FAULT_SHORTAGE : PERF_FAULT_NO_BUS,
                     strerror_r (errno, buffer, sizeof buffer));
}

static PerfFault
connect_socket (PerfChannel *self, const PerfAddress *address)
{
  gboolean opened;

  perf_fork_block ();
  opened = perf_descriptor_keep (&self->socket,
                                 socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                                 SPARE_DESCRIPTORS + 1);
  perf_fork_unblock ();
  if (!opened || (self->inbox = g_try_malloc (INBOX_BYTES)) == NULL)
    return note_errno (self);

  for (guint i = 0; i < address->n_sockets; i++)
    if (connect (self->socket.fd, (const struct sockaddr *) &address->sockets[i],
                 address->lengths[i]) == 0)
      return perf_bell_open (self->bell, self->area, SPARE_DESCRIPTORS) ? PERF_FAULT_NONE
                                                                        : note_errno (self);
  return note_errno (self);
}

/* The bus answers the greeting with two lines. */
static PerfFault
greet_bus (PerfChannel *self)
{
  static const char welcome[] = "DATA\r\nOK ";

  send_bytes (self, greeting, sizeof greeting - 1);
  while (perf_channel_is_open (self) && !perf_channel_is_stopped (self))
    {
      gsize n = MIN (self->n_read, strlen (welcome));
      const guint8 *end = memchr (self->inbox + n, '\n', self->n_read - n);

      if (memcmp (self->inbox, welcome, n) != 0)
        return note_fault (self, PERF_FAULT_NO_BUS, "The bus does not admit this user");
      if (end != NULL)
        {
          self->n_to_skip = end + 1 - self->inbox;
          return PERF_FAULT_NONE;
        }
      receive_bytes (self, -1);
    }
  return note_loss (self);
}

PerfFault
perf_channel_open (PerfChannel *self, const PerfAddress *address)
{
  PerfFault fault;

  if (perf_channel_is_open (self))
    return PERF_FAULT_NONE;

  self->lost = self->newcomer = FALSE;
  if ((fault = connect_socket (self, address)) != PERF_FAULT_NONE ||
      (fault = greet_bus (self)) != PERF_FAULT_NONE ||
      (fault = call_driver (self, "Hello", NULL)) != PERF_FAULT_NONE ||
      (fault = call_driver (self, "AddMatch", OWNER_RULE)) != PERF_FAULT_NONE)
    perf_channel_close (self);

  if (fault == PERF_FAULT_LOST && !perf_channel_is_stopped (self))
    return note_fault (self, PERF_FAULT_NO_BUS, "The bus hung up");
  return fault;
}

static PerfWriter *
begin_collector_call (PerfChannel *self, const char *to, const char *member, const char *signature)
{
  perf_writer_begin (&self->call, &(PerfHeader){
                                      PERF_MESSAGE_CALL,
                                      .destination = to,
                                      .path = PERFQ_ROOT_PATH,
                                      .interface = PERFQ_COLLECTOR_INTERFACE,
                                      .member = member,
                                      .signature = signature,
                                  });
  return &self->call;
}

PerfWriter *
perf_channel_begin_register (PerfChannel *self)
{
  return begin_collector_call (self, PERFQ_BUS_NAME, "Register", "sua{sv}");
}

PerfFault
perf_channel_register (PerfChannel *self, PerfReader *settings)
{
  PerfHeader header;
  PerfFault fault;

  *self->service = '\0';
  self->lost = self->newcomer = FALSE;
  if ((fault = make_call (self, &header, settings)) != PERF_FAULT_NONE)
    return fault;
  /* One that our call has started is no news. */
  if (!self->lost)
    self->newcomer = FALSE;

  if (!g_str_equal (header.signature, "oa{sv}") || *header.sender == '\0')
    return note_fault (self, PERF_FAULT_OTHER,
                       "The owner of " PERFQ_BUS_NAME " does not answer as perfqd does");
  g_strlcpy (self->service, header.sender, sizeof self->service);
  perf_reader_get_string (settings);
  return PERF_FAULT_NONE;
}

PerfWriter *
perf_channel_begin_submit (PerfChannel *self)
{
  return begin_collector_call (self, self->service, "Submit", "a{sv}ay");
}

PerfFault
perf_channel_submit (PerfChannel *self, const guint8 *records, gsize size)
{
  guint32 serial = next_serial (self);
  gsize state_end = self->call.length;
  PerfHeader header;
  PerfReader body;

  perf_writer_add_uint32 (&self->call, size);
  perf_writer_end (&self->call, serial, size);
  self->sent =
      send_bytes (self, self->call.data, self->call.length) && send_bytes (self, records, size);
  self->call.length = state_end;
  return self->sent ? await_reply (self, serial, &header, &body) : note_loss (self);
}
